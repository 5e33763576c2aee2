"""The image networks and their data augmentation."""

import pytest
import torch

from curriculum_debias.models.images import NETWORKS, augment_images


@pytest.mark.parametrize(
    ("name", "shape", "parameter_count"), [("cnn", (1, 28, 28), 21_840), ("resnet18", (3, 32, 32), 11_173_962)]
)
def test_networks_have_reference_parameter_counts(name, shape, parameter_count):
    network = NETWORKS[name](shape, 10)
    assert sum(weight.numel() for weight in network.parameters()) == parameter_count
    assert network(torch.zeros(2, *shape)).shape == (2, 10)


def test_augmentation_crops_and_flips():
    torch.manual_seed(0)
    image = torch.rand(3, 16, 16)
    padded = torch.nn.functional.pad(image, (4,) * 4)
    crops = torch.stack([padded[:, top : top + 16, left : left + 16] for top in range(9) for left in range(9)])
    matches = (
        (augment_images(image.expand(40, -1, -1, -1))[:, None] == torch.cat([crops, crops.flip(3)])).flatten(2).all(2)
    )
    assert (matches.sum(1) == 1).all()
    assert 10 < matches[:, 81:].sum() < 30
