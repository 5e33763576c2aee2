# What jobs run in under `--sdm conda`. Snakemake copies this file before it reads it, so it cannot point at
# requirements.txt; a test keeps the two in step.
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  - pip:
      - accelerate==1.16.0
      - datasets==5.3.0
      - filelock==4.7.0
      - huggingface_hub==2.9.0
      - Jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.6.0
      - pandas==3.1.2
      - peft==0.22.0
      - pillow==13.1.0
      - pyarrow==27.0.0
      - python-calamine==0.12.0
      - regex==2027.1.7
      - requests==2.34.2
      - safetensors==0.8.0
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - tensorboard==2.22.0
      - tokenizers==0.23.3
      - torch==2.16.0
      - tqdm==4.70.2
      - transformers==5.27.1
