#!/bin/sh
# Fetches the models that the task files here use, from MuJoCo Menagerie into models/. Each has its own LICENSE.
# Usage: fetch.sh [REPOSITORY [COMMIT]], for a mirror or another version. It needs git.
set -eu
repository=${1:-https://github.com/google-deepmind/mujoco_menagerie.git}
commit=${2:-}
if [ -d "$repository" ]; then repository=$(cd "$repository" && pwd); fi

models=$(dirname "$0")/models
mkdir -p "$models"
scratch=$(mktemp -d "$models/.fetch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
git init -q "$scratch"
git -C "$scratch" remote add origin "$repository"

# The repository is large: the filter leaves out every file until it is checked out.
fetch() {
    if [ -e "$models/$1" ]; then
        echo "$models/$1 is already there"
        return
    fi
    git -C "$scratch" fetch -q --depth 1 --filter=blob:none origin "${commit:-$2}"
    git -C "$scratch" checkout -q FETCH_HEAD -- "$1"
    mv "$scratch/$1" "$models/"
    echo "fetched $models/$1"
}

fetch unitree_go1 28ffb48b5c1d409a37fbfbb01c023c12e61cdefd
fetch universal_robots_ur5e feadf76d42f8a2162426f7d226a3b539556b3bf5
