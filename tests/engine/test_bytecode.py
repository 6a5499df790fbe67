"""Bytecode that comes from the build's cache is what compiling it again would give."""

from support.cli import docker

SCRIPT = r"""
cd /opt/envforge/links/site-packages
listing() { find wheel -name '*.pyc' -printf '%m ' -exec sha256sum {} \; | sort; }
finish() { find wheel -name '*.pyc' -delete; /opt/envforge/runtime/install/compile-bytecode /opt/env; }
kept() { ls -i /var/cache/envforge/bytecode; }
listing >/tmp/built; finish; kept >/tmp/kept; test -s /tmp/kept
finish; listing | diff /tmp/built -; kept | diff /tmp/kept -
for file in /var/cache/envforge/bytecode/*; do truncate --size=99 "$file"; done
finish; listing | diff /tmp/built -
echo 'edited = 42' >>wheel/__init__.py; finish; grep -c edited wheel/__pycache__/__init__.*.pyc
"""


def test_it_is_restored_unchanged_but_not_once_it_is_damaged_or_its_source_edited(plain):
    options = ("--rm", "--pull=never", "--network=none", "--user=0", "--tmpfs=/var/cache/envforge")
    assert docker("run", *options, plain.image, "bash", "-ec", SCRIPT) == "1"


def test_a_built_image_has_nothing_left_to_compile_or_to_make_writable(plain):
    script = """
    find /opt/env ! -type l ! -perm -0666
    sleep 0.1; touch /tmp/before; /opt/envforge/runtime/install/compile-bytecode /opt/env
    find /opt/env -cnewer /tmp/before
    """
    options = ("--rm", "--pull=never", "--network=none", "--user=0")
    assert docker("run", *options, plain.image, "bash", "-ec", script) == ""
