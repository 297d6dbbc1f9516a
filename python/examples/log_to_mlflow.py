"""Logs a training to MLflow: each epoch, the settings, the test figure and the run folder."""

import tempfile

import mlflow
import plonge


def log(epoch: plonge.Epoch) -> None:
    mlflow.log_metric("loss", epoch.loss, step=epoch.epoch)
    if epoch.validation is not None:
        mlflow.log_metric("validation", epoch.validation, step=epoch.epoch)


with mlflow.start_run() as run, tempfile.TemporaryDirectory() as folder:
    model = plonge.train("complex", "sample:world", epochs=10, on_epoch=log)
    mlflow.log_params(model.settings)
    mlflow.log_metric("test_mrr", model.metrics["test"]["mrr"])
    model.save(folder)
    mlflow.log_artifacts(folder, "run")
