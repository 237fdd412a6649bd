# One image for the head, the workers and the driver. From the root of the checkout:
#   docker build --file cluster/Dockerfile --tag distributed-mt .
FROM python:3.11-slim

# KubeRay's health probes call wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/distributed_mt
COPY pyproject.toml README.md requirements.lock ./
COPY distributed_mt distributed_mt
RUN pip install --no-cache-dir --constraint requirements.lock ".[cluster]"
COPY cluster/driver.py cluster/

# Numba caches the compiled kernels in this user's home.
RUN useradd --create-home --uid 1000 dmt
USER 1000
WORKDIR /home/dmt

# The token itself is given when the container starts, in RAY_AUTH_TOKEN.
ENV RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
CMD ["dmt", "--help"]
