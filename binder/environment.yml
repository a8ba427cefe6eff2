# Binder ignores pyproject.toml when this folder exists, so postBuild installs the package.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - jupyterlab>=4.7
      - notebook>=7.7 # The base image's older one holds JupyterLab back.
