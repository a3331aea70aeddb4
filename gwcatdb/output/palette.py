"""The colours of every figure."""

#: Okabe and Ito's, which colour-blind readers can tell apart. Shapes or dashes should repeat what they say.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777")
#: For a figure with more series than those. They show on a light and on a dark ground.
FURTHER_COLOURS = ("#7B52D9", "#A61E5C", "#8C5A1E", "#C9C000", "#00D0C0", "#FF4F81", "#5E7F00", "#B8A1FF")

#: Whatever speaks for a signal, or raises a candidate, and whatever does the opposite.
TOWARD_SIGNAL, TOWARD_NOISE = COLOURS[2], COLOURS[5]
#: By `listed_as`. The candidates of no list are under None.
LIST_COLOURS = {None: "#999999", "up": TOWARD_SIGNAL, "flagged": COLOURS[1], "down": TOWARD_NOISE, "secure": COLOURS[0]}
#: For the site's style sheet.
CSS_COLOURS = f":root {{ --toward-signal: {TOWARD_SIGNAL}; --toward-noise: {TOWARD_NOISE}; }}\n"
