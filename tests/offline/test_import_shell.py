"""Shell scripts to launch entries."""

import shlex
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cli import execute, snapshot, write
from support.importing import imported, mentions

from envforge import api


def entries(script, name="run.sh"):
    write("train.py", "")
    return imported({name: script}).spec.get("launch", [])


def test_a_training_script(workspace):
    write("tools/train.py", "")
    script = r"""#!/usr/bin/env bash
set -euo pipefail
source ~/miniconda3/etc/profile.d/conda.sh
conda activate ops
GPUS=${GPUS:-2}
CONFIG=${1:-configs/base.yaml}
export CUDA_HOME=/usr/local/cuda-12.6 MASTER_PORT=29500 OMP_NUM_THREADS=1
export PATH=$CUDA_HOME/bin:/home/me/miniconda3/envs/ops/bin:$PATH

PYTHONPATH="$(dirname "$0")/src":$PYTHONPATH \
nohup torchrun --nproc_per_node=$GPUS --master_port 29500 \
    $(dirname "$0")/train.py "$CONFIG" \
    --batch $((GPUS * 16)) --version 3.10 --price '$5' "${@:2}" > log.txt 2>&1 &
"""
    result = imported({"tools/dist.sh": script})
    assert result.spec["launch"] == [
        {
            "name": "tools/dist",
            "program": "tools/train.py",
            "launcher": "torchrun",
            "nproc": 2,
            "args": ["configs/base.yaml", "--batch", "32", "--version", "3.10", "--price", "$$5"],
            "env": {"OMP_NUM_THREADS": "1", "PYTHONPATH": "$WORKSPACE/tools/src:$PYTHONPATH"},
        }
    ]
    assert (result.spec["torch"], result.spec["cuda"]) == ("2.13.0", "12.6")
    assert mentions(result.guessed, "tools/dist.sh:5: the default, 2 for $GPUS")
    assert mentions(result.left_out, "tools/dist.sh:4: `conda activate ops`")
    assert mentions(result.left_out, "CUDA_HOME: the image sets this variable itself")


COMMANDS = {
    "python3 -u -W ignore -m pkg.train -x": {
        "module": "pkg.train",
        "args": ["-x"],
        "env": {"PYTHONWARNINGS": "ignore"},
    },
    "/home/me/anaconda3/envs/a/bin/python3.8 train.py": {},
    "$PYTHON train.py": {},
    "./train.py": {},
    "python train.py /data/mamba/lib a/site-packages": {"args": ["/data/mamba/lib", "a/site-packages"]},
    "env A=1 srun -n 4 --gres=gpu:4 python train.py | tee log": {"env": {"A": "1"}},
    "conda run -n ops python train.py > log --late": {"args": ["--late"]},
    "python -m debugpy --listen 5678 --wait-for-client train.py": {},
    "gdb -q --args python train.py": {"debugger": "gdb"},
    "torchrun --standalone --nproc-per-node gpu train.py": {"launcher": "torchrun"},
    "torchrun --nproc_per_node 2 -m pkg.train": {"module": "pkg.train", "launcher": "torchrun", "nproc": 2},
    "python -m torch.distributed.launch --use_env train.py": {"launcher": "torchrun"},
    "python -m paddle.distributed.launch --log_dir=a --gpus '0,1,2' train.py -c a.yml": {
        "launcher": "paddle",
        "nproc": 3,
        "args": ["-c", "a.yml"],
    },
    "accelerate launch --num_processes 2 train.py": {
        "launcher": {"module": "accelerate.commands.launch", "args": ["--num_processes", "2"]}
    },
    "cmd=\"python train.py --name 'a b'\"; eval $cmd": {"args": ["--name", "a b"]},
    "cd /home/me/old-place && python train.py --data /home/me/old-place/data": {
        "args": ["--data", "$WORKSPACE/data"]
    },
    "pushd a; pushd b; cd c; popd; popd; python train.py": {},
    "CONFIG=$1; shift; python train.py $CONFIG $1 ~/data": {"args": ["$CONFIG", "$ARG2", "$HOME/data"]},
    "python train.py ${RUN}_a": {"args": ["$RUN$TEXT__a"], "env": {"TEXT__a": "_a"}},
    'if [ $# -lt 1 ]; then echo usage; exit 1; fi\n[ -z "$1" ] && N=4 || N=$1\npython train.py $N': {
        "args": ["4"]
    },
    "for s in {1..3}; do for ((i=5; i<9; i++)); do python train.py $s $i; done; done": {"args": ["1", "5"]},
    "python train.py `echo a``echo b` `echo c` `echo d` \"`echo e` `echo f`\" '` `'": {
        "args": ["ab", "c", "d", "e f", "` `"]
    },
    "python train.py \\\n `# the rate` --lr 1 `#a` `# b` \\\n --b ' `#c`'": {
        "args": ["--lr", "1", "--b", " `#c`"]
    },
    "LD_LIBRARY_PATH=$CONDA_PREFIX/lib:$LD_LIBRARY_PATH python train.py": {},
    "A=`echo a`\n`echo python` train.py $A": {"args": ["a"]},
    "N=1; while getopts n: o; do N=$OPTARG; done; python train.py $N": {"args": ["1"]},
}


@pytest.mark.parametrize("script", COMMANDS)
def test_a_command(workspace, script):
    target = {} if "module" in COMMANDS[script] else {"program": "train.py"}
    assert entries(script) == [{"name": "run", **target, **COMMANDS[script]}]


@pytest.mark.parametrize(
    ("torch", "option"), [("1.13.1", "`--local_rank`."), ("2.4.1", "`--local-rank`, not")]
)
def test_the_old_launcher_is_explained_and_not_swapped(workspace, torch, option):
    script = "python -m torch.distributed.launch --nproc_per_node 2 --master_port=1234 train.py"
    result = imported({"run.sh": script, "requirements.txt": f"torch=={torch}"})
    launcher = result.spec["launch"][0]["launcher"]
    assert launcher["module"] == "torch.distributed.launch"
    assert launcher["args"][:3] == [
        "--nproc_per_node=2",
        "--rdzv_backend=c10d",
        "--rdzv_endpoint=127.0.0.1:0",
    ]
    assert mentions(result.guessed, f"passes it {option}")


def test_each_branch_that_an_argument_chooses_is_an_entry(workspace):
    script = (
        "case $1 in\n train) python train.py --a;;\n again) python train.py --b;;\n *) python test.py;;\nesac"
    )
    found = {entry["name"]: entry.get("args") for entry in entries(script)}
    assert found == {"run: train.py": ["--a"], "run: train.py 2": ["--b"], "run: test.py": None}


def test_scripts_that_call_each_other_from_their_own_folder(workspace):
    write("exp/main.py", "")
    write("exp/env.sh", "export SEED=7\nHIDDEN=1")
    write("exp/inner.sh", 'python main.py "$@" "${HIDDEN:-unset}"')
    (entry,) = entries('source "$(dirname "$0")/env.sh"\nbash "${0%/*}/inner.sh" "a b"', "exp/run.sh")
    assert entry == {
        "name": "exp/run",
        "program": "exp/main.py",
        "args": ["a b", "unset"],
        "cwd": "exp",
        "env": {"SEED": "7"},
    }


def test_a_clusters_cuda_and_a_continuation_that_does_not_continue(workspace):
    result = imported({"job.slurm": "module load gcc/11.2 CUDA/12.6.3\ntorchrun train.py \\ \n  --lr 1"})
    assert result.spec["cuda"] == "12.6"
    assert mentions(result.left_out, "job.slurm:3: `--lr`: bash reads this as a command")


def test_a_value_that_rests_on_a_test_is_a_guess(workspace):
    result = imported({"run.sh": '[[ -f last.pt ]] && R="--resume last.pt" || R=\npython train.py $R'})
    assert result.spec["launch"][0]["args"] == ["--resume", "last.pt"]
    assert mentions(
        result.guessed, "run.sh:1: R=--resume last.pt, because import cannot tell which branch is taken"
    )


def test_nothing_is_executed(workspace):
    result = imported({"run.sh": "touch a\nX=$(touch b)\npython train.py $X `touch c`"})
    assert sorted(snapshot(workspace)) == ["envforge.yaml", "run.sh"]
    assert mentions(result.guessed, "$X for `$(touch b)`")
    assert mentions(result.left_out, "run.sh:1: the command `touch`")


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("python $1", "which program"),
        ("python - <<EOF\nprint(1)\nEOF", "no file or module"),
        ("python setup.py develop", "builds the project"),
        ("python train.py '${file}'", "is an editor variable"),
        ("python -m paddle.distributed.launch train.py", "no launcher `paddle`"),
        ("A=0\nif [ $A = 1 ]; then python train.py; fi", "rule out"),
        ("f() { f; }; f", "nested more than"),
    ],
)
def test_what_cannot_be_an_entry_is_reported(workspace, script, why):
    write("envforge.yaml", "torch: 2.6")
    result = imported({"run.sh": script})
    assert result.spec == {"torch": 2.6}
    assert mentions(result.left_out, why)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("A=a\n" + "A=$A$A\n" * 40, "expands to more than"),
        ("f() { f; f; f; f; f; f; }; f", "steps"),
        ("{ " * 900 + "a" + "; }" * 900, "too deeply"),
    ],
)
def test_a_script_that_explodes_is_refused(workspace, script, cause):
    with pytest.raises(api.InputError, match=cause):
        api.import_files(write("run.sh", script))


_SETUP = """A=dir/a.b.py; B='x  y'; E=; L=(1 "2 3"); L+=(4); N=3
IFS=, read -ra G <<< "0,1"
if [[ $A == dir* && ! -z $B ]]; then C=yes; elif true; then C=no; fi
[ "$N" -gt 5 -o "$E" = "" ] && D=or
case $N in 1|3) K=odd;; *) K=even;; esac
P=./$K/$C/out.txt
"""
_PIECES = [
    *(
        "$A",
        '"$B"',
        "$B",
        "$E",
        '""',
        "${E:-a b}",
        '"${E:-a b}"',
        "${E-x}",
        "${U:+x}",
        "${A:+x}",
        "$P",
        "$C",
        "$D",
    ),
    *("${A%.*}", "${A%%.*}", "${A##*/}", "${A/./_}", "${A//./_}", "${A:1:3}", "${#A}", "${K^^}", "${#G[@]}"),
    *(
        '"${L[@]}"',
        "${L[1]}",
        '"${L[*]}"',
        "$((N * 2 - 1))",
        "$(basename $A .py)",
        '"$(dirname "$A")"',
        "`echo $N`.",
        "`echo $K`",
    ),
    *("'$A \"'", '"\\$ \\a \\""', "\\ ", "$'a\\'b'", "-", "/", "=", ".x", "-中", '"$@"', " ", " ", " \\\n  "),
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(_PIECES), min_size=8, max_size=20))
def test_words_come_out_as_bash_gives_them(workspace, pieces):
    script = f"{_SETUP}python train.py {''.join(pieces)}\n"
    printed = execute("bash", "-c", f"python() {{ printf '%s\\0' \"$@\"; }}\n{script}").ok().out
    Path("envforge.yaml").unlink(missing_ok=True)
    (entry,) = entries(script)
    assert [word.replace("$$", "$") for word in entry.get("args", [])] == printed.split("\0")[1:-1]


_TEXT = st.text(
    st.characters(exclude_categories=("Cc", "Cs", "Zl", "Zp")) | st.sampled_from("$'\"#:{}[],\\ 0.")
).filter(lambda text: text not in ("<", ">") and not text.startswith("~"))  # a Python entry refuses those


@settings(max_examples=40)
@given(st.lists(_TEXT | st.sampled_from(["3.10", "no", "null", "1e3", "$HOME", "- a", "0x1"]), max_size=8))
def test_text_stays_text(workspace, texts):
    Path("envforge.yaml").unlink(missing_ok=True)
    script = f"A={shlex.quote(''.join(texts))} python train.py {shlex.join(texts)}"
    (launch,) = imported({"run.sh": script}).plan.launches
    assert ["".join(value) for value in (*launch.args, launch.env["A"])] == [*texts, "".join(texts)]


@pytest.mark.parametrize(
    ("words", "args", "remark"),
    [
        ("--config <your_config> --out out", ["--config", "$YOUR_CONFIG", "--out", "out"], "`<your_config>`"),
        ("-s <path to data> -m <path>", ["-s", "$YOUR_PATH_TO_DATA", "-m", "$YOUR_PATH"], "$YOUR_PATH for"),
        ("--data=<path/to>/train > log", ["--data=$YOUR_PATH_TO/train"], "`<path/to>`"),
        ("<配置> <name>.yaml", ["$YOUR_VALUE", "$YOUR_NAME.yaml"], "$YOUR_VALUE for `<配置>`"),
        ("$DATA_PATH", ["$DATA_PATH"], "$DATA_PATH for a variable of your shell"),
        ("""a '<eos>' "<pad>" <in >out""", ["a", "<eos>", "<pad>"], None),
        ("a <in.txt 2>/dev/null", ["a"], None),
        ("a <in>out", ["a"], None),
        ("a <$IN> out", ["a"], None),
    ],
)
def test_a_placeholder_is_a_variable_and_no_redirection(workspace, words, args, remark):
    write("train.py", "")
    result = imported({"run.sh": f"python train.py {words}"})
    assert result.spec["launch"][0]["args"] == args
    assert mentions(result.guessed, remark) if remark else "YOUR_" not in str(result)


@pytest.mark.parametrize("name", ["EPOCHS", "EPOCH_SIZE", "BASH_DIR", "RANDOM_SEED", "SECONDS_LEFT", "UIDS"])
def test_a_name_that_only_looks_like_one_of_bashs_own_keeps_its_value(workspace, name):
    (entry,) = entries(f"{name}=${{{name}:-3}}\npython train.py ${name} $(({name} * 10))")
    assert entry["args"] == ["3", "30"]


def test_a_report_has_the_scripts_words_for_what_is_computed(workspace):
    script = "PORT=${PORT:-$((29500 + RANDOM))}\nfor i in $((RANDOM)); do python -m a; done"
    result = imported({"run.sh": script})
    assert mentions(result.guessed, "the default, $((29500 + RANDOM)) for $PORT")
    assert "NUMBER" not in str(result)


@pytest.mark.parametrize(("packages", "times"), [({}, 1), ({"e.yml": "dependencies: [six]"}, 0)])
def test_importing_the_environment_is_advised_once_unless_it_is_done(workspace, packages, times):
    script = "source ~/conda/etc/profile.d/conda.sh\nconda activate a\npython -m a"
    result = imported({"a.sh": script, "b.sh": script, **packages})
    assert sum("import its environment.yml" in line for line in result.left_out) == times


@pytest.mark.parametrize(
    ("command", "file", "text"),
    [
        ("cd sub; pip install -r r.txt", "sub/r.txt", "six"),
        ("pip3 install -U --requirement=./r.txt", "r.txt", "six"),
        ("conda env create -n a -f e.yml", "e.yml", "dependencies: [six]"),
    ],
)
def test_a_file_that_a_script_installs_is_named_unless_it_is_imported(workspace, command, file, text):
    script = {"run.sh": f"{command}\npython -m a"}
    assert imported(script).left_out[0].endswith(f"`; import {file} for its packages")
    assert imported({**script, file: text}).left_out == ()


def test_only_the_outside_member_of_a_path_list_is_said_to_need_a_mount(workspace):
    result = imported({"run.sh": "LD_LIBRARY_PATH=$PWD:extensions/lib/:/myso python train.py"})
    assert [line.partition(" unchanged")[0] for line in result.guessed if "container.mounts" in line] == [
        "run.sh:1: /myso"
    ]
