"""The model of a missing part: a rectangle in which the object looks like background.

Its centre is Gaussian about the object's, and its half sides are log-normal. Lengths are in
radii of gyration of the object.
"""

CHANCE = 0.75
CENTRE_SD = 0.6
HALF_SIDE, LOG_HALF_SIDE_SD = 0.6, 0.5
ANGLE_SD = 0.5  # In radians, from the image's axes.
