# Tiles for JupyterLab's launcher, read by jupyter_app_launcher. Paths are as installed: the wheel
# puts the tutorials of notebooks/ beside the icons.

- title: Studio
  description: Outline a few of your images, segment the rest, and export the results
  type: notebook-grid
  source: shapewidgets/studio.ipynb
  icon: shapewidgets/studio.svg
  catalog: shapewidgets

- title: 1 Tour
  description: What shape priors can do
  type: notebook
  source: shapewidgets/1-tour.ipynb
  icon: shapewidgets/tutorial.svg
  catalog: shapewidgets

- title: 2 Active contours
  description: The three energies, and what each weight does
  type: notebook
  source: shapewidgets/2-active-contours.ipynb
  icon: shapewidgets/tutorial.svg
  catalog: shapewidgets

- title: 3 Elastic shapes
  description: Distances, geodesics and means of outlines
  type: notebook
  source: shapewidgets/3-elastic-shapes.ipynb
  icon: shapewidgets/tutorial.svg
  catalog: shapewidgets

- title: 4 Sampling digits
  description: Every plausible answer, with confidence bounds
  type: notebook
  source: shapewidgets/4-sampling-digits.ipynb
  icon: shapewidgets/tutorial.svg
  catalog: shapewidgets

- title: 5 Occlusion and parts
  description: Hidden parts, and local priors
  type: notebook
  source: shapewidgets/5-occlusion-and-parts.ipynb
  icon: shapewidgets/tutorial.svg
  catalog: shapewidgets

- title: 6 Your own images
  description: The Studio, files, tuning and batches
  type: notebook
  source: shapewidgets/6-your-own-images.ipynb
  icon: shapewidgets/tutorial.svg
  catalog: shapewidgets
