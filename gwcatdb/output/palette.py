"""The colours of every figure."""

#: Okabe and Ito's, which colour-blind readers can tell apart. Shapes or dashes should repeat what they say.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777")
#: For a figure with more series than those. They show on a light and on a dark ground.
FURTHER_COLOURS = ("#7B52D9", "#A61E5C", "#8C5A1E", "#C9C000", "#00D0C0", "#FF4F81", "#5E7F00", "#B8A1FF")
