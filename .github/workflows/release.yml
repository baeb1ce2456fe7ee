# A tag such as v0.1.0 makes a draft release. Started by hand, this only builds.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      NAME: flatmill-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal

      - name: Build the command, with its completions, man page and schema
        run: |
          cargo install --locked --no-track --path crates/flatmill-cli --root "$NAME"
          cp LICENSE-APACHE LICENSE-MIT README.md "$NAME"
          cd "$NAME"
          mkdir completions
          bin/flatmill generate bash > completions/flatmill.bash
          bin/flatmill generate zsh > completions/_flatmill
          bin/flatmill generate fish > completions/flatmill.fish
          bin/flatmill generate powershell > completions/flatmill.ps1
          bin/flatmill generate man > flatmill.1
          bin/flatmill generate schema > flatmill.schema.json

      - name: Pack the command
        run: |
          mkdir dist
          if [[ $RUNNER_OS == Windows ]]; then 7z a "dist/$NAME.zip" "$NAME"; else tar -czf "dist/$NAME.tar.gz" "$NAME"; fi

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          manylinux: "2_28"
          args: --release --locked --out dist --target-dir target/wheel

      - name: Run the example with both
        run: |
          python -m pip install dist/*.whl
          for command in "$NAME/bin/flatmill" flatmill; do
            rm -f payments.csv
            "$command" run examples/payments/job.toml -o payments.csv || [[ $? == 1 ]]
            grep -F '00105410,City Water,2025-03-15,60.75' payments.csv
          done

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: tests/check-installs --quick crates sdist
      - run: pipx run build --sdist --outdir dist
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist/*

  draft:
    if: github.ref_type == 'tag'
    needs: [build, source]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- flatmill-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
