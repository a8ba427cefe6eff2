"""The JupyterLab widgets. Each package imports only from those before it.

- ``frame``: what every widget is built on.
- ``display``: the canvas and the chart.
- ``common``: what the explorers share.
- ``contour``, ``sample``, ``prior`` and ``studio``: a widget each.

``static`` holds their scripts and stylesheets.
"""
