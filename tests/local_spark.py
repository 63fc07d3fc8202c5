"""A Spark session on this machine alone."""

import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import symbayes


@contextmanager
def spark_session(folder):
    pyspark = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    settings = {"driver.host": "127.0.0.1", "driver.bindAddress": "127.0.0.1", "ui.enabled": "false"}
    settings |= {"sql.shuffle.partitions": "1", "sql.warehouse.dir": str(folder), "sql.ansi.enabled": "true"}
    settings |= {"sql.codegen.wholeStage": "false", "sql.adaptive.enabled": "false"}
    settings |= {"ui.showConsoleProgress": "false", "driver.extraJavaOptions": "-XX:TieredStopAtLevel=1"}
    settings |= {"executorEnv.PYTHONPATH": str(Path(symbayes.__file__).parent.parent)}
    builder = pyspark.SparkSession.builder.master("local[1]")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with builder.config(map={f"spark.{key}": each for key, each in settings.items()}).getOrCreate() as session:
            yield session
