"""SASRec beside plain torch, and on logs whose order says it all."""

import numpy as np
import pytest
import torch
from support.matrices import links, task_of

from driftcal.errors import DivergedError, TooLittleDataError
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.sasrec.network import Dropout, Network, cross_entropy_gradients
from driftcal.models.sasrec.options import SASRecOptions
from driftcal.models.sasrec.sequences import Sequences

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def plain_states(network, item):
    """One user's states, by torch's own transformer layers with the same weights."""
    positions = network.position_embedding.weight[: len(item)]
    states = network.norm(network.item_embedding(item) + positions)
    for layer in network.layers:
        plain = torch.nn.TransformerEncoderLayer(64, 2, 256, 0, "gelu", 1e-12)
        plain.self_attn.in_proj_weight = layer.query_key_value.weight
        plain.self_attn.in_proj_bias = layer.query_key_value.bias
        for theirs, ours in (
            (plain.self_attn.out_proj, layer.attention_output),
            (plain.linear1, layer.feed_forward_in),
            (plain.linear2, layer.feed_forward_out),
            (plain.norm1, layer.attention_norm),
            (plain.norm2, layer.feed_forward_norm),
        ):
            theirs.weight, theirs.bias = ours.weight, ours.bias
        states = plain(states, torch.nn.Transformer.generate_square_subsequent_mask(len(item)))
    return states


def test_users_packed_in_one_row_get_the_gradients_of_plain_torch_on_each_alone():
    network, random = Network(70, SASRecOptions(dropout=0), 0), torch.Generator().manual_seed(0)
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn(weight.shape, generator=random)
    item, target = torch.randint(70, (2, 9), generator=random)
    weight, position = torch.rand(9, generator=random), torch.tensor([0, 1, 2, 3, 0, 0, 1, 2, 3])

    alone = torch.cat([plain_states(network, of_user) for of_user in item.split([4, 1, 4])])
    losses = torch.nn.functional.cross_entropy(
        alone @ network.item_embedding.weight.T, target, reduction="none"
    )
    expected_gradients = torch.autograd.grad(losses @ weight, list(network.parameters()))

    states, items = network(item[None], position[None])[0], network.item_embedding.weight
    by_state, items.grad = cross_entropy_gradients(states, items, target, weight)
    states.backward(by_state)
    torch.testing.assert_close(states, alone, atol=1e-4, rtol=1e-4)
    for parameter, expected in zip(network.parameters(), expected_gradients, strict=True):
        torch.testing.assert_close(parameter.grad, expected, atol=1e-4, rtol=1e-3)


def test_an_epoch_holds_every_step_once_with_the_weight_of_its_target():
    matrix = links(3, density=0.5, weighted=True)
    matrix[:, 0] = 1
    training, steps = task_of(matrix).training, []
    for _, rows in training.events().group_by("user"):
        steps += zip(rows["item"][:-1], rows["item"][1:], rows["weight"][1:], strict=True)
    sequences = Sequences(training)
    rows = sequences.packed(4, np.random.default_rng(0))
    real = rows.weight > 0
    items, targets = sequences.vocabulary[rows.item[real]], sequences.vocabulary[rows.target[real]]
    assert sorted(zip(items, targets, rows.weight[real], strict=True)) == sorted(steps)
    follows = rows.position[:, 1:] > 0
    assert (rows.item[:, 1:] == rows.target[:, :-1])[follows].all()
    assert not rows.position[:, 0].any()


def test_dropout_drops_its_share_and_keeps_the_mean():
    kept = Dropout(0.3, torch.Generator().manual_seed(0))(torch.ones(200_003))
    assert (kept == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert kept.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("device", DEVICES)
def test_it_learns_which_item_follows_where_the_items_alone_cannot_tell(device):
    """Each user walks five steps around a ring, so the items before and after are equally near."""
    walks = (np.arange(200)[:, None] + np.arange(5)) % 20
    times = np.zeros((200, 20), int)
    np.put_along_axis(times, walks, np.arange(1, 6), axis=1)
    training = task_of(times > 0).training
    training.times = times[times > 0]
    settings = {"embedding_size": 16, "max_length": 4, "batch_size": 100, "device": device}
    probabilities = ModelSpec("sasrec", settings, epochs=25).fit(training).score(np.arange(200))
    assert (probabilities.argmax(axis=1) == (walks[:, -1] + 1) % 20).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)


def test_it_stops_early_and_keeps_its_best_epoch():
    training = task_of(links(0)).training
    validation_scores, scores_by_epoch = iter([0.1, 0.3, 0.2, 0.2]), []

    def validate(model):
        scores_by_epoch.append(model.score(np.arange(12)))
        return next(validation_scores)

    model = ModelSpec("sasrec", {"patience": 1}).fit(training, validate)
    assert (model.epochs, len(scores_by_epoch)) == (2, 4)
    np.testing.assert_array_equal(model.score(np.arange(12)), scores_by_epoch[1])
    refit = ModelSpec("sasrec", {}, epochs=2).fit(training)
    np.testing.assert_array_equal(refit.score(np.arange(12)), scores_by_epoch[1])


def test_its_scores_do_not_depend_on_the_threads_that_torch_was_given():
    training, usual_threads = (
        task_of(links(0, users=200, items=100)).training,
        torch.get_num_threads(),
    )
    scores = []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            scores.append(ModelSpec("sasrec", {}, epochs=2).fit(training).score(np.arange(200)))
    finally:
        torch.set_num_threads(usual_threads)
    np.testing.assert_array_equal(*scores)


def test_single_items_and_an_overflow_are_told_apart():
    with pytest.raises(TooLittleDataError, match="no user has two items"):
        ModelSpec("sasrec", {}).fit(task_of(np.eye(4)).training)
    with pytest.raises(DivergedError, match="learning_rate"):
        ModelSpec("sasrec", {"learning_rate": 1e30}, epochs=3).fit(task_of(links(0)).training)
