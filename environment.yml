# For conda users: `conda env create`, `conda activate switchboard`, `switchboard lab`.
# Conda brings only Python. The versions are those of requirements.txt, so the two cannot differ.
name: switchboard
channels:
  - conda-forge
dependencies:
  - python>=3.11.5,<3.15
  - pip
  - pip:
      - -r requirements.txt
      - -e .
