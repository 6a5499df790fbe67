"""What stands between ccache and the compiler: a precompiled header, and mold."""
