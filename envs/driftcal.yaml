# What the jobs import, at the versions of requirements.txt. driftcal itself comes from the copy
# that runs the workflow. For sasrec or device: cuda add torch, for ials add implicit,
# and for your own model whatever it imports.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - clevercsv==0.8.5
      - deltalake==1.7.0
      - fastexcel==0.22.0
      - filelock==4.7.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.4.6
      - pandas==3.1.2
      - platformdirs==4.16.0
      - plotly==7.3.0
      - polars==2.2.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - requests==2.34.2
      - scipy==1.17.1
      - seaborn==0.13.2
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - tzdata==2026.6
