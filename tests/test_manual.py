"""The manual as the tarball and an installation have it, away from the checkout."""

import re

import pytest

from deploy import bundle
from tests.support.product import ROOT


@pytest.fixture
def manual(tmp_path):
    bundle.copy_manual(ROOT, tmp_path / "manual")
    return tmp_path / "manual"


def found(manual, pattern):
    pairs = [(page, x) for page in manual.rglob("*.md") for x in re.findall(pattern, page.read_text())]
    assert pairs
    return pairs


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_leads_somewhere(manual):
    links = found(manual, r'(?:\]\(|src=")(?!https?:)([^)"]+)')
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page(manual):
    readme = (manual / "README.md").read_text()
    assert [page.name for page in manual.glob("docs/*.md") if f"](docs/{page.name}) |" not in readme] == []


def test_its_commands_need_no_checkout(manual):
    paths = found(manual, r"\b(?:examples|include|deploy/slurm|deploy/kubernetes)/[\w/]+\.\w+")
    assert [(page.name, path) for page, path in paths if not (manual / path).exists()] == []
    assert {program for _, program in found(manual, r"(\S*fac) train ")} <= {"fac", "`fac", "[`fac"}


def test_fetched_models_are_left_out(manual, tmp_path):
    (manual / "examples/menagerie/models/unitree_go1").mkdir(parents=True)
    bundle.copy_manual(manual, tmp_path / "again")
    assert (tmp_path / "again/examples/menagerie/go1.yaml").exists()
    assert not (tmp_path / "again/examples/menagerie/models").exists()
