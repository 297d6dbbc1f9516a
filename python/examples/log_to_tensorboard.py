"""Logs each epoch for `tensorboard --logdir runs/tensorboard`. PyTorch's SummaryWriter takes the same calls."""

import plonge
from tensorboardX import SummaryWriter


def log(epoch: plonge.Epoch) -> None:
    writer.add_scalar("loss", epoch.loss, epoch.epoch)
    if epoch.validation is not None:
        writer.add_scalar("validation", epoch.validation, epoch.epoch)


with SummaryWriter("runs/tensorboard") as writer:
    model = plonge.train("complex", "sample:world", epochs=10, on_epoch=log)
