"""The command line. Commands import the engines only when they run."""

from symbayes.cli.app import main

__all__ = ["main"]
