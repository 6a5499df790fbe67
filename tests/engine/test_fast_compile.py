"""What stands before the compiler. The compiler and ccache are real; the framework is one small header."""

import pytest
from support.cli import envforge
from support.dev_container import WAIT_FOR_HEADERS, in_container, stopping_afterwards
from support.locks import in_format_1

# The header notes the file that the compiler was started on, which tells whether it was precompiled.
PRELUDE = r"""
mkdir -p /opt/env/include/torch /tmp/p/include; cd /tmp/p
framework() { printf '%s\n' '#pragma once' '#include <cstdio>' '#include <value.h>' \
    'inline const char* start() { return __BASE_FILE__; }' "$@" >/opt/env/include/torch/extension.h; }
framework
printf '#ifndef VALUE\n#define VALUE 1\n#endif\nconstexpr int value = VALUE;\n' >/opt/env/include/value.h
program() { printf '%s\n' "$@" 'int main() { std::printf("%d %s\n", value, start()); }' >op.cpp; }
program '#include <torch/extension.h>'
show() {
    $CXX -isystem /opt/env/include -Iinclude "$@" -c op.cpp -o op.o; $CXX op.o -o op
    ./op | sed 's# op.cpp# plain#; s# /.*precompiled.h# precompiled#'
}
headers() { find ~/.cache/envforge-headers-* -name '*.[gp]ch' | wc -l; }
link() {
    echo 'int seven() { return 7; }' >lib.cpp; $CXX -fPIC -c lib.cpp; $CXX lib.o -shared "$@" -o lib.so
    grep -q 'mold [0-9]' lib.so && echo mold || echo usual
}
rm -rf ~/.cache/envforge-headers-* ~/.cache/ccache
"""
CASES = {
    "it is made once, for any extension": (
        "show -DTORCH_EXTENSION_NAME=a; show -DTORCH_EXTENSION_NAME=b -Iother; headers",
        ["1 precompiled", "1 precompiled", "1"],
    ),
    "other flags get another": ("show; show -DVALUE=2; headers", ["1 precompiled", "2 precompiled", "2"]),
    "a changed header is noticed, whatever its time": (
        "show; cp -p /opt/env/include/value.h old; sed s/1/3/ old >/opt/env/include/value.h\n"
        "touch -r old /opt/env/include/value.h; show",
        ["1 precompiled", "3 precompiled"],
    ),
    "a stub that is not the header's own is made again": (
        "show; stub=$(echo ~/.cache/envforge-headers-*/*/stub/macros.h); echo '#define OLD' >$stub; show\n"
        "grep -c 'define VALUE 1' $stub",
        ["1 precompiled", "1 precompiled", "1"],
    ),
    "two equal headers are installed again, and get different times": (
        "cd /opt/env/include; printf '#pragma once\\nnamespace a {}\\n' | tee a.h >b.h; touch -d @9 a.h b.h\n"
        "cd /tmp/p; framework '#include <a.h>' '#include <b.h>'; show; touch /opt/env/include/b.h; show\n"
        "ccache --print-stats | grep -c '^preprocessed_cache_hit.1$'",
        ["1 precompiled", "1 precompiled", "1"],
    ),
    "a new header of the project's hides the framework's": (
        "show; echo 'constexpr int value = 4;' >include/value.h; show",
        ["1 precompiled", "4 plain"],
    ),
    "a new header of the image's hides it": (
        "mkdir /opt/env/a; show -I/opt/env/a; echo 'int value = 5;' >/opt/env/a/value.h; show -I/opt/env/a",
        ["1 precompiled", "5 precompiled"],
    ),
    "a macro comes first": (
        "show; program '#define VALUE 6' '#include <torch/extension.h>'; show",
        ["1 precompiled", "6 precompiled"],
    ),
    "comments and standard headers come first": (
        "program '/* a' '*/ // b' '#include <vector>' '#include \"torch/extension.h\"'; show",
        ["1 precompiled"],
    ),
    "the project's own header comes first": (
        "printf '#ifndef OP_H\\n#define OP_H\\n#include <torch/extension.h>\\n#endif\\n' >include/op.h\n"
        "program '#include \"op.h\"'; show; sed -i '1i #define VALUE 7' include/op.h; show",
        ["1 precompiled", "7 plain"],
    ),
    "the header uses the extension's name": (
        "printf '#ifndef TORCH_EXTENSION_NAME\\n#define TORCH_EXTENSION_NAME 0\\n#endif\\n%s\\n' "
        "'int value = TORCH_EXTENSION_NAME;' >/opt/env/include/value.h; show -DTORCH_EXTENSION_NAME=8",
        ["8 plain"],
    ),
    "a flag is not understood": ("echo '#define VALUE 9' >first.h; show -include first.h", ["9 plain"]),
    "it is switched off": ("ENVFORGE_FAST_COMPILE=0 show", ["1 plain"]),
    "it was damaged": (
        "show; truncate --size=999 ~/.cache/envforge-headers-*/*/*.[gp]ch; CCACHE_DISABLE=1 show",
        ["1 precompiled", "1 precompiled"],
    ),
    "there is room for four": (
        "for n in 1 2 3 4; do show -DVALUE=$n; done >/dev/null; show -DVALUE=5\n"
        "touch -d yesterday ~/.cache/envforge-headers-*/*; show -DVALUE=6; headers",
        ["5 plain", "6 precompiled", "4"],
    ),
    "several compiles start at once": (
        "for n in 1 2 3; do (mkdir $n; cp op.cpp $n; cd $n; CCACHE_DISABLE=1 show) & done; wait; headers",
        ["1 precompiled"] * 3 + ["1"],
    ),
    "an error is the compiler's own": (
        "show; echo oops >>op.cpp; $CXX -isystem /opt/env/include -c op.cpp 2>log || grep -c error.*oops log",
        ["1 precompiled", "1"],
    ),
    "make is told of the headers, and not of the cache": (
        "show -MD -MP -MF op.d; grep -q value.h op.d; rm -r ~/.cache/envforge-headers-*; make -sf op.d op.o",
        ["1 precompiled"],
    ),
    "a compile that was seen before comes from ccache": (
        "show; show; ccache --print-stats | grep ^preprocessed_cache_hit | cut -f2",
        ["1 precompiled", "1 precompiled", "1"],
    ),
    "an edit to one of the project's headers is noticed": (
        "touch include/own.h; program '#include <torch/extension.h>' '#include <own.h>'; show\n"
        "echo '#define value 2' >include/own.h; show",
        ["1 precompiled", "2 precompiled"],
    ),
    "ccache's key is made without the header's text": (
        "show; /opt/envforge/fast/preprocess $CXX -isystem /opt/env/include -E op.cpp >key\n"
        "grep -c 'int main' key; grep -c 'int value' key || :",
        ["1 precompiled", "1", "0"],
    ),
    "an edit is noticed in code that the header's macros choose": (
        "framework '#define NEW' '#undef GONE'; for n in 2 3; do\n"
        "program '#include <torch/extension.h>' '#if defined NEW && !defined GONE' "
        "\"#define value $n\" '#endif'\n"
        "show -DGONE; done",
        ["2 precompiled", "3 precompiled"],
    ),
    "an edit is noticed after a header that would do more if it were read again": (
        "cd /opt/env/include/torch; echo '#include \"once.h\"' >beside.h\n"
        "printf '#pragma once\\n#ifdef SEEN\\n#define TWICE\\n#endif\\n#define SEEN\\n' >once.h\n"
        "cd /tmp/p; framework '#include <torch/once.h>'; for name in once beside; do for n in 2 3; do\n"
        "program '#include <torch/extension.h>' \"#include <torch/$name.h>\" '#ifndef TWICE' \\\n"
        "\"#define value $n\" '#endif'; show; done; done",
        ["2 precompiled", "3 precompiled"] * 2,
    ),
    "the user's own preprocessing has the header's text": (
        "show; $CXX -isystem /opt/env/include -E op.cpp | grep -c 'int value'",
        ["1 precompiled", "1"],
    ),
    "the header's templates are not instantiated again": (
        "framework 'struct S { [[deprecated]] int f(); };' "
        "'template <class T> int g(T t) { return t.f() / 0; }' "
        "'inline int h() { return g(S{}); }'\n"
        "warnings() { show -Wsystem-headers 2>&1 | grep -Ecm1 'warning.*(by zero|S::f)' || :; }\n"
        "export CCACHE_DISABLE=1; ENVFORGE_FAST_COMPILE=0 warnings; warnings",
        ["1", "0"],
    ),
    "a template of the header's needs a type of the project's": (
        "framework 'struct Late;' 'template <class T> int g() { return sizeof(T); }' "
        "'inline int h() { return g<Late>(); }'\n"
        "program '#include <torch/extension.h>' 'struct Late { char a[3]; };' '#define value h()'; show",
        ["3 precompiled"],
    ),
    "a library is linked by mold, and needs and gives the same": (
        "facts() { readelf -d lib.so | grep -E 'NEEDED|PATH'; nm -D lib.so | grep -o ' T .*seven.*'; }\n"
        "flags='-B /opt/env/compiler_compat -L/opt/env/lib -lz -lm -Wl,-rpath,/a'\n"
        "touch /opt/env/lib/libz.a; ln -sf libz.so.1 /opt/env/lib/libz.so\n"
        "ENVFORGE_FAST_COMPILE=0 link $flags; facts >usual; link $flags; facts | diff usual -",
        ["usual", "mold"],
    ),
    "an archive, a script or a choice of linker keeps the usual one": (
        "link; ar rc libown.a lib.o; link libown.a; link -L. -lown; link -fuse-ld=bfd\n"
        "echo '{ global: *; };' >map; link -Wl,--version-script=map",
        ["mold", "usual", "usual", "usual", "usual"],
    ),
    "a failed link is the usual linker's": (
        "link; $CXX lib.o lib.o -shared -o lib.so 2>log || grep -c 'multiple definition' log",
        ["mold", "1"],
    ),
}


@pytest.fixture(scope="module", params=["gcc", "clang"])
def folder(request, plain, tmp_path_factory):
    if request.param == "gcc":
        return plain.folder
    folder = plain.variant(tmp_path_factory.mktemp("clang"), "compiler: clang")
    envforge("build", folder, "--no-verify").ok()
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_the_result_is_that_of_a_plain_compile(folder, case):
    script, expected = CASES[case]
    result = envforge("run", folder, "--", "bash", "-eo", "pipefail", "-c", PRELUDE + script).ok()
    assert (result.out.splitlines(), result.err) == (expected, "")


@pytest.mark.slow
def test_a_container_that_stays_up_makes_the_header_in_the_background(plain, tmp_path):
    script = f"""
    show; {WAIT_FOR_HEADERS}; show; headers
    rm ~/.cache/envforge-headers-*/*/record.json
    exec 9>>"$(echo ~/.cache/envforge-headers-*/*/making)"; flock 9
    (show; show) 9>&-; pgrep -cx envforge-pch; pkill -STOP -x envforge-pch
    """
    envforge("build", plain.variant(tmp_path, ""), "--no-verify").ok()
    with stopping_afterwards(tmp_path):
        shown = in_container(PRELUDE + script, cwd=tmp_path).ok().out.splitlines()
        assert shown == ["1 plain", "1 precompiled", "1", "1 plain", "1 plain", "1"]
        plain.variant(tmp_path, "container: {shm_size: 3g}")
        assert "so the container was replaced" in in_container("true", cwd=tmp_path).ok().err


@pytest.mark.slow
def test_a_lock_without_the_fast_linker_is_fresh_and_its_image_links(plain, tmp_path):
    lock = plain.variant(tmp_path, "") / "envforge.lock"
    lines = in_format_1(lock.read_text()).splitlines(keepends=True)
    lock.write_text("".join(line for line in lines if "{name: mold," not in line))
    envforge("build", tmp_path, "--no-verify", "--locked").ok()
    assert envforge("run", tmp_path, "--", "bash", "-ec", PRELUDE + "link").ok().out == "usual\n"


@pytest.mark.slow
def test_the_spec_can_ask_for_the_bare_compiler(plain, tmp_path):
    envforge("build", plain.variant(tmp_path, "fast_compile: false"), "--no-verify").ok()
    script = "command -v $CXX; echo ${CCACHE_PREFIX-none}"
    assert envforge("run", tmp_path, "--", "sh", "-c", script).ok().out.split() == [
        "/opt/env/bin/g++",
        "none",
    ]
