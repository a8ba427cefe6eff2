# Tiles for JupyterLab's launcher, read by jupyter_app_launcher. shapewidgets/launcher.py supplies
# the notebooks that they open. The catalog Notebook is at the top of the launcher.

- title: Studio
  description: Outline a few of your images, segment the rest, and export the results
  type: jupyterlab-commands
  source:
    - &open { label: Open, id: "docmanager:open", args: { path: shapewidgets-studio.ipynb } }
    - &wait
      label: Wait for the kernel
      id: "filebrowser:go-to-path"
      args: { path: shapewidgets-studio.ready, dontShowBrowser: true }
    # Another notebook may have been brought to the front meanwhile, and must not be run.
    - *open
    - *wait
    - { label: Run, id: "notebook:run-all-cells", args: {} }
    - { label: Save, id: "docmanager:save", args: {} }
  catalog: Notebook

- title: 1 Tour
  description: What shape priors can do
  type: jupyterlab-commands
  source:
    - { label: Open, id: "docmanager:open", args: { path: shapewidgets-tutorials/1-tour.ipynb } }
  catalog: Notebook

- title: 2 Active contours
  description: The three energies, and what each weight does
  type: jupyterlab-commands
  source:
    - { label: Open, id: "docmanager:open", args: { path: shapewidgets-tutorials/2-active-contours.ipynb } }
  catalog: Notebook

- title: 3 Elastic shapes
  description: Distances, geodesics and means of outlines
  type: jupyterlab-commands
  source:
    - { label: Open, id: "docmanager:open", args: { path: shapewidgets-tutorials/3-elastic-shapes.ipynb } }
  catalog: Notebook

- title: 4 Sampling digits
  description: Every plausible answer, with confidence bounds
  type: jupyterlab-commands
  source:
    - { label: Open, id: "docmanager:open", args: { path: shapewidgets-tutorials/4-sampling-digits.ipynb } }
  catalog: Notebook

- title: 5 Occlusion and parts
  description: Hidden parts, and local priors
  type: jupyterlab-commands
  source:
    - { label: Open, id: "docmanager:open", args: { path: shapewidgets-tutorials/5-occlusion-and-parts.ipynb } }
  catalog: Notebook

- title: 6 Your own images
  description: The Studio, files, tuning and batches
  type: jupyterlab-commands
  source:
    - { label: Open, id: "docmanager:open", args: { path: shapewidgets-tutorials/6-your-own-images.ipynb } }
  catalog: Notebook

- title: 7 Many objects and stacks
  description: Objects that touch, and measurements by frame
  type: jupyterlab-commands
  source:
    - { label: Open, id: "docmanager:open", args: { path: shapewidgets-tutorials/7-many-objects-and-stacks.ipynb } }
  catalog: Notebook
