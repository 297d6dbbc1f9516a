# Builds one wheel for each platform, tries it, and attaches all to the release of a tag.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --strip --out dist
          manylinux: "2_28"
          rust-toolchain: stable
      - name: Try the wheel in a fresh environment
        run: |
          python -m venv "$RUNNER_TEMP/fresh"
          python="$RUNNER_TEMP/fresh/bin/python"
          if [ "$RUNNER_OS" = Windows ]; then python="$RUNNER_TEMP/fresh/Scripts/python"; fi
          "$python" -m pip install dist/*.whl
          "$python" scripts/check_install.py
      - uses: actions/upload-artifact@v5
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      - name: Attach the wheels to a draft release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/*.whl --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes
