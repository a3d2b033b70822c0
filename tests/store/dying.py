"""The start of a script that is killed half-way through its work on the index in argument 1."""

# It ends without any cleaning up, as `kill -9` does, after as many steps as argument 2 says. A step
# is a call of `shutil.rmtree`, `Path.rename`, or any function that the script wraps in `counted`.
DYING = """
import os, pathlib, shutil, sys, websim
left = int(sys.argv[2])
def counted(step):
    def call(*given, **named):
        global left
        if (left := left - 1) < 0:
            os._exit(9)
        return step(*given, **named)
    return call
pathlib.Path.rename, shutil.rmtree = counted(pathlib.Path.rename), counted(shutil.rmtree)
"""
