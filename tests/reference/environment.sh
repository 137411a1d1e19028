#!/usr/bin/env bash
# Makes the Python environment for the reference checks and the linters, and prints its bin folder.
# PyTorch comes from conda-forge, whose build is for the CPU alone and a tenth the size of PyPI's.
set -euo pipefail

prefix=${FRUITDET_PYTHON_ENV:-${XDG_CACHE_HOME:-$HOME/.cache}/fruitdet/python}

if [[ ! -x $prefix/bin/python ]]; then
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
    python=3.12 pip pytorch-cpu torchvision pycocotools safetensors scipy pyyaml >&2
fi
"$prefix/bin/python" -m pip install --quiet --root-user-action=ignore onnxruntime ruff mypy "$@" >&2
echo "$prefix/bin"
