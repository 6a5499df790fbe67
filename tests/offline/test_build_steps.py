"""What a build shows of BuildKit's steps."""

import re
from functools import partial

from support.cli import REPOSITORY

from envforge.build.log import step_title
from envforge.cli.output import PlainProgress
from envforge.engine.docker.buildkit_log import StepFollower


def follow(*lines):
    follower = StepFollower(PlainProgress(), partial(step_title, post_install=()))
    for line in lines:
        follower.read(line)


def test_a_step_that_is_printed_after_it_ran_shows_the_engines_time(capsys):
    follow(
        "#9 [tools 1/2] RUN /opt/envforge/runtime/install/install-apt less", "#9 6.412 done", "#9 DONE 6.5s"
    )
    assert "apt install less: done in 6.5 s" in capsys.readouterr().err


def test_a_compile_that_waits_for_another_says_so(capsys):
    script = (REPOSITORY / "envforge/runtime/common/jobs.py").read_text()
    waiting = re.search(r'print\("(Waiting[^"]*)"', script)[1]
    follow("#5 [2/2] RUN python -B /opt/envforge/runtime extensions.first_build ops", f"#5 0.3 {waiting}")
    assert "compile ops waits while another image on this builder compiles" in capsys.readouterr().err
