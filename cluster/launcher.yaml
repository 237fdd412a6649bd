# An on-demand head and spot workers on AWS. Change the lines marked EDIT, then, from the root of
# the checkout:
#   ray up cluster/launcher.yaml
cluster_name: distributed-mt
max_workers: 5

# `ray up` copies your token to every node. If you have none, it makes one in ~/.ray/auth_token.
auth_mode: token

provider:
  type: aws
  region: us-west-2  # EDIT
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    # No replica groups here: the head's cores are for the driver.
    resources: {CPU: 0}
    node_config:
      InstanceType: m6i.xlarge
      ImageId: &image ami-00000000000000000  # EDIT: Ubuntu 24.04 for x86-64, in your region
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 40}
  worker:
    min_workers: 5
    max_workers: 5
    resources: {}
    node_config:
      InstanceType: c6i.xlarge
      InstanceMarketOptions: {MarketType: spot}
      ImageId: *image
      BlockDeviceMappings: *disk

file_mounts:
  ~/checkout/README.md: README.md
  ~/checkout/cluster/driver.py: cluster/driver.py
  ~/checkout/distributed_mt: distributed_mt
  ~/checkout/pyproject.toml: pyproject.toml
  ~/checkout/requirements.lock: requirements.lock
rsync_exclude: ["**/__pycache__"]

setup_commands:
  # A new machine holds apt's lock until its first boot is over.
  - cloud-init status --wait || true
  - sudo apt-get update && sudo apt-get install --yes python3-venv
  - python3 -m venv ~/venv
  - grep -q venv/bin/activate ~/.bashrc || echo '. ~/venv/bin/activate' >> ~/.bashrc
  - cd ~/checkout && ~/venv/bin/pip install --constraint requirements.lock ".[cluster]"
head_setup_commands:
  - ~/venv/bin/pip install boto3

# `ray stop` ends every Ray on the machine, which lets a second `ray up` restart this one.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; RAY_JOB_STOP_WAIT_TIME_S=60
    ray start --head --port=6379 --disable-usage-stats
    --autoscaling-config="$HOME/ray_bootstrap_config.yaml"
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address="$RAY_HEAD_IP:6379"
