name: torch-example
python: 3.11
torch: 2.13.0

launch:
  - name: JIT extension
    debugger: mixed
    program: test.py
    break_at: [test.py:8, test.cpp:6]

  - name: torchrun job
    launcher: torchrun
    nproc: 2
    program: train.py
    break_at: train.py:12

  - name: Self-spawning DDP
    program: spawn.py
    args: [--workers, 2, --title, a first run]
    env: {CUDA_VISIBLE_DEVICES: ""}
    break_at: train.py:12

  - name: C++ program
    debugger: gdb
    program: $BUILD_DIR/cmake/norm  # built from CMakeLists.txt
    args: [3]
    break_at: norm.cpp:9
