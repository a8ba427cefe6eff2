"""The colours of every figure and widget.

The hues are Okabe and Ito's, which readers with any common colour blindness can tell apart.
Where two lines may cross, they differ in dash as well. Importing this loads no Matplotlib.
"""

ORANGE = "#e69f00"
SKY = "#56b4e9"
GREEN = "#009e73"
YELLOW = "#f0e442"
BLUE = "#0072b2"
VERMILION = "#d55e00"
PINK = "#cc79a7"

# Lines over a grey image, each drawn on a halo.
CONTOUR = ORANGE
TRUTH = SKY
START = "#ffffff"
INNER_BOUND = VERMILION
OUTER_BOUND = YELLOW
HIDDEN = PINK
OCCLUDER = GREEN
INSIDE = GREEN
OUTSIDE = VERMILION
HALO = "#10141a"

# Marks on a page, light or dark.
INK = "#767c85"
SHAPE = BLUE
MEAN = VERMILION
ENERGIES = {"image": BLUE, "smooth": GREEN, "shape": VERMILION, "placement": PINK}
SERIES = (BLUE, VERMILION, GREEN, PINK, ORANGE, SKY)

# Colour maps, as evenly spaced stops from the lowest value to the highest.
HEAT = ("#10141a", "#472a6b", "#b0416b", "#f08c38", "#fcf3b5")
LOG_RATIO = ("#053c63", BLUE, "#f4f4f2", ORANGE, "#8f3d00")
