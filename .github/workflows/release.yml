# Builds every package for a tag, and attaches them to a draft release. It publishes to no registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { platform: linux-x64, os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { platform: linux-arm64, os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { platform: darwin-x64, os: macos-latest, target: x86_64-apple-darwin }
          - { platform: darwin-arm64, os: macos-latest, target: aarch64-apple-darwin }
          - { platform: win32-x64, os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - name: The tag names the version
        if: github.ref_type == 'tag'
        shell: bash
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --profile dist --out wheels
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: wheels/*.whl

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Pack the binary of each wheel as an archive and for npm
        run: |
          mkdir dist
          binaries=()
          for folder in built/*; do
            platform=$(basename "$folder")
            cp "$folder"/*.whl dist
            unzip -j "$folder"/*.whl '*/scripts/*' -d "$folder/bin"
            chmod +x "$folder"/bin/*
            binaries+=("$platform=$(echo "$folder"/bin/*)")
            cp LICENSE "$folder/bin"
            tar -czf "dist/stigmergy-mcp-$platform.tar.gz" -C "$folder/bin" .
          done
          node packaging/npm/pack.js dist "${binaries[@]}"
          (cd dist && sha256sum -- * >../SHA256SUMS)
      - if: github.ref_type == 'tag'
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
