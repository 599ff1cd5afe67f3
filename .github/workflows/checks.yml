name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    name: Node ${{ matrix.node }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        node: ["20", current]
    # .ci/run installs Debian's packages, as root. The runner is Ubuntu, but these images are Debian.
    container:
      image: node:${{ matrix.node }}
      # The tests leave processes for init to reap, and browsers need more shared memory than 64 MB.
      options: --init --shm-size 2g
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # .ci/run installs moto, MinIO and actionlint with micromamba, which this puts on PATH.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Firefox refuses to run as root in the runner's home, which another user owns.
      - run: HOME=/root .ci/run
