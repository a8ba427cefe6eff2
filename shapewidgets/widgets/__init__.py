"""The JupyterLab widgets, and the runner, canvas and controls that they are made of."""
