# Binder ignores pyproject.toml when this folder exists, so postBuild installs the package.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - jupyterlab>=4.7
