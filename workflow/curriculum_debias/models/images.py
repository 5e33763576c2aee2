"""The image networks of Toneva et al. (2019), which train from scratch."""

import torch
import transformers
from torch import Tensor, nn
from torch.nn.functional import pad

from curriculum_debias.config.settings import MethodConfig
from curriculum_debias.data.pixels import Pixels
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.trainable import TrainableModel
from curriculum_debias.storage.records import Record

CROP_MARGIN = 4


def create_small_cnn(shape: tuple[int, ...], label_count: int) -> nn.Module:
    channels, *sides = shape
    height, width = (((side - 4) // 2 - 4) // 2 for side in sides)
    return nn.Sequential(
        *(nn.Conv2d(channels, 10, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(10, 20, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(20 * height * width, 50), nn.ReLU(), nn.Linear(50, label_count)),
    )


class ResNet18(nn.Module):
    """For small images: a 3 by 3 stem with no pooling. It trains on random crops and mirror images."""

    def __init__(self, shape: tuple[int, ...], label_count: int) -> None:
        super().__init__()
        sizes = {"depths": [2, 2, 2, 2], "hidden_sizes": [64, 128, 256, 512], "embedding_size": 64}
        config = transformers.ResNetConfig(num_channels=shape[0], layer_type="basic", num_labels=label_count, **sizes)
        self.stock = transformers.ResNetForImageClassification(config)
        stem = self.stock.resnet.embedder
        stem.embedder.convolution, stem.pooler = nn.Conv2d(shape[0], 64, 3, padding=1, bias=False), nn.Identity()

    def forward(self, images: Tensor) -> Tensor:
        return self.stock(augment_images(images) if self.training else images).logits


def augment_images(images: Tensor) -> Tensor:
    count, _, height, width = images.shape
    top, left = torch.randint(2 * CROP_MARGIN + 1, (2, count, 1), device=images.device)
    rows, columns = top + torch.arange(height, device=images.device), left + torch.arange(width, device=images.device)
    columns = torch.where(torch.rand(count, 1, device=images.device) < 0.5, columns, columns.flip(1))
    indices = torch.arange(count, device=images.device)[:, None, None]
    return pad(images, (CROP_MARGIN,) * 4)[indices, :, rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2)


NETWORKS = {"cnn": create_small_cnn, "resnet18": ResNet18}


class ImageClassifier(TrainableModel):
    """Normalizes its inputs by the mean and standard deviation of `train_pixels`."""

    def __init__(
        self, network: str, train_pixels: Pixels, label_count: int, method: MethodConfig, execution: DeviceConfig
    ) -> None:
        super().__init__(method, execution)
        height, width, channels = train_pixels.values.shape[1:]
        self.network = NETWORKS[network]((channels, height, width), label_count)
        self.mean, self.spread = (nn.Buffer(torch.from_numpy(each)) for each in train_pixels.compute_moments())
        self.to(execution.device)
        self.trained = dict(self.named_parameters())

    def forward(self, pixels: Pixels) -> Tensor:
        images = (torch.from_numpy(pixels.get_images()).to(self.execution.device) - self.mean) / self.spread
        with torch.autocast(self.execution.device, torch.bfloat16, self.execution.precision != "fp32"):
            return self.network(images.permute(0, 3, 1, 2)).float()

    def get_training_state(self) -> Record:
        return {"weights": self.state_dict()}  # with the statistics of batch normalisation

    def load_training_state(self, state: Record) -> None:
        self.load_state_dict(state["weights"])
