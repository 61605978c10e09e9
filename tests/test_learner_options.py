"""The learners' settings for rewards that span decades, each worked out by hand."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from test_learners import learner_for, settings_for, weights
from toy_envs import Counter, Echo

from quad_mj.agents.returns import ReturnKnee, compressed
from quad_mj.agents.soap import Soap


@given(st.floats(-1e4, 1e4), st.floats(1e-3, 10))
def test_a_return_comes_back_from_its_knee(value, knee):
    scale, value = ReturnKnee(knee), torch.tensor(value, dtype=torch.float64)
    assert scale.scaled(value).item() == pytest.approx(np.arcsinh(value.item() / knee))
    assert scale.unscaled(scale.scaled(value)).item() == pytest.approx(value.item())


def test_advantages_are_compressed_about_their_median():
    found = compressed(torch.tensor([-995.0, 3, 5, 6, 8]))  # the median deviation is 2
    assert found.sinh().tolist() == pytest.approx([-500, -1, 0, 0.5, 1.5], rel=1e-5)
    assert not compressed(torch.ones(4)).any()


def test_compression_keeps_the_order_of_a_rollouts_advantages():
    learners = (
        learner_for(Echo(), "ppo_penalty", minibatch=32, compress_advantages=x)
        for x in (False, True)
    )
    plain, bent = (learner.rollout().advantage for learner in learners)
    assert plain.argsort().equal(bent.argsort()) and not plain.allclose(bent, atol=0.01)


def test_a_scheduled_deviation_falls_geometrically_and_is_not_learned():
    options = {"minibatch": 32, "initial_std": 0.4, "final_std": 0.025, "compile": False}
    learner, found = learner_for(Echo(), "ppo_penalty", steps=4 * 64, **options), []
    for _ in range(4):
        learner.iterate()
        found.append(learner.statistics()["std"])
    assert found == pytest.approx([0.4, 0.2, 0.1, 0.05])


def test_the_critic_steps_at_its_own_rate():
    def moved(critic_lr):
        options = {"optimizer": "sgd", "lr": 0.01, "minibatch": 64, "epochs": 1}
        learner = learner_for(Echo(), "ppo_penalty", critic_lr=critic_lr, **options)
        before = learner.critic_optimizer.vector.clone()
        learner.iterate()
        return (learner.critic_optimizer.vector - before).norm().item()

    assert moved(0.03) == pytest.approx(3 * moved(None), rel=1e-3)


@pytest.mark.parametrize("agent", ["sac", "ddpg_pid"])
def test_the_buffer_holds_the_compressed_reward_and_a_crash_pays_it_for_ever(agent):
    options = {"reward_knee": 1 / np.sinh(2), "reward_scale": 0.1, "crash_absorbs": True}
    learner = learner_for(Counter(), agent, gamma=0.9, n_step=1, **options)
    learner.iterate(), learner.iterate()
    batch = learner.replay.batch(torch.as_tensor(learner.replay.rows[:4]))
    assert batch.reward[:, 0].tolist() == pytest.approx([0.2, 0.2, 0.2, 2])


def test_the_variance_penalty_spares_what_all_states_share():
    settings = settings_for("ddpg_pid", action_decay=0, variance_penalty=3)
    unsquashed = torch.tensor([[7.0, 1], [7, 5]])  # variances of 0 and 4
    assert settings.actor_loss(None, unsquashed, torch.ones(2, 1)).item() == 3 * 4 / 2 - 1


def test_the_averaged_policy_trails_the_actor():
    options = {"warmup": 0, "critic_warmup": 0, "n_step": 1, "batch": 8, "policy_tau": 0.25}
    learner = learner_for(Echo(), "ddpg_pid", **options)
    before = weights(learner)
    learner.iterate()
    step = learner.actor_optimizer.vector - before
    assert step.any()
    torch.testing.assert_close(weights(learner) - before, step / 4, atol=1e-6, rtol=0)


@pytest.mark.parametrize("agent", ["sac", "ppo_penalty"])
def test_the_huber_loss_is_linear_beyond_its_threshold(agent):
    settings, value = settings_for(agent, huber=2), torch.tensor([1.0, 10])
    assert settings.critic_loss(value, torch.zeros(2)).item() == (1 / 2 + 2 * (10 - 1)) / 2


@pytest.mark.parametrize("agent", ["sac", "ddpg_pid"])
@pytest.mark.parametrize(("lag", "swaps"), [(0, 7), (1, 7), (3, 3)])
def test_the_actor_meets_a_newer_critic_at_least_every_lag_updates(agent, lag, swaps):
    options = {"warmup": 0, "critic_warmup": 0, "n_step": 1, "batch": 8, "updates": 7, "lag": lag}
    learner, met = learner_for(Echo(), agent, **options), set()
    weight = next(learner.known.critic.parameters())
    learner.known.critic.register_forward_hook(
        lambda _, inputs, __: met.add(weight.sum().item()) if inputs[1].requires_grad else None
    )
    learner.iterate()
    assert len(met) == swaps and weight.equal(next(learner.critic.parameters()))


def test_soap_whitens_a_gradient_once_it_has_found_its_axes():
    """For a steady G = U S Vᵀ, its step tends to U Vᵀ, where Adam's tends to the signs of G."""
    gradient = torch.tensor([[3.0, 2.0], [2.0, 3.0]]) @ torch.tensor([[0.6, 0.8], [-0.8, 0.6]])
    optimizer = Soap(torch.nn.Linear(2, 2, bias=False))
    assert optimizer.direction(gradient.flatten()).tolist() == pytest.approx([1, 1, -1, 1])
    optimizer.align(), optimizer.square.fill_(1e-2)  # or rounding counts as a gradient
    for _ in range(700):
        step = optimizer.direction(gradient.flatten())
    assert step.tolist() == pytest.approx([0.6, 0.8, -0.8, 0.6], abs=0.01)


def test_ppo_aligns_both_soaps_after_a_rollout():
    learner = learner_for(Echo(), "ppo_penalty", minibatch=32, optimizer="soap")
    learner.iterate()
    for optimizer in (learner.actor_optimizer, learner.critic_optimizer):
        side = optimizer.sides[1]
        turned = side.axes.T @ side.covariance @ side.axes / side.covariance.norm()
        torch.testing.assert_close(turned, turned.diag().diag(), atol=1e-5, rtol=0)


def test_a_critic_by_part_averages_the_parts_and_gives_each_the_privileged_values():
    env = Echo()
    env.metadata = env.metadata | {"privileged": 2}
    learner = learner_for(env, "ppo_penalty", minibatch=32, critic_by_part=True)
    parts = learner.critic(torch.tensor([[0.0, 1, 4, 5], [2, 3, 4, 5]]))
    assert learner.scaled_value(torch.arange(6.0)[None]).item() == pytest.approx(
        parts.mean().item()
    )
