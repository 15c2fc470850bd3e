# What `make spark-test` installs. Java 17 or later and Go must be on PATH.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pyspark=4.1.2
  - pyarrow
  - pandas
  - pytest
  - pip
  - setuptools
  - ruff
  - mypy
