name: Test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        image: ["debian:12", "ubuntu:24.04"]
    container: ${{ matrix.image }}
    steps:
      - uses: actions/checkout@v4
      - run: tools/test

  sanitize:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: tools/install-packages --tests
      - run: tools/sanitize
