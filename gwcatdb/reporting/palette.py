"""The colours of every figure."""

#: Okabe and Ito's, which colour-blind readers can tell apart. Shapes or dashes should repeat what they say.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777")
