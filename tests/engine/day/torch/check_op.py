import runpy
import sys


def test_scale(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["train.py"])
    assert runpy.run_path("train.py")["op"].scale
