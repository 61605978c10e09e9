import copy

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Normal, kl_divergence

from quad_mj.agents.gaussian import Gaussian
from quad_mj.agents.networks import Adam, Mlp
from quad_mj.agents.replay import Replay
from quad_mj.commands import config
from quad_mj.control.policy import Policy
from quad_mj.training.learning import make_learner


def learner_for(env, agent, steps=1000, **changes):
    words = [
        f"agent={agent}",
        f"steps={steps}",
        f"agent.envs={env.num_envs}",
        "agent.actor_bias=true",
    ]
    words += [f"agent.{key}={value}" for key, value in changes.items()]
    return make_learner(config.to_settings(config.compose(words), threads=1), env)


class Counter(VectorEnv):
    """Observes its step count, and pays 1. After two steps env 0 times out and env 1 terminates."""

    num_envs, metadata = 2, {"autoreset_mode": AutoresetMode.SAME_STEP}
    single_observation_space = single_action_space = Box(-9, 9, (1,))

    def reset(self, seed=None):
        self.count = np.zeros((2, 1), np.float32)
        return self.count, {}

    def step(self, _actions):
        self.count = final = self.count + 1
        over, first = final[:, 0] == 2, np.array([True, False])
        if over.any():
            self.reset()
        return self.count, np.ones(2), over & ~first, over & first, {"final_obs": final}


def autograd_forward(network, parameters, x):
    """The same network on a flat parameter vector that autograd can follow."""
    for layer, weight in enumerate(network.weights):

        def view(part):
            start = part.storage_offset() - network.parameters.storage_offset()
            return parameters.as_strided(part.shape, part.stride(), start)

        x = (x.relu() if layer else x) @ view(weight)
        x = x + view(network.biases[layer]) if network.biases else x
    return x


@pytest.mark.parametrize(
    ("members", "bias", "outputs"), [(1, True, 3), (2, True, 1), (1, False, 1)]
)
def test_backward_agrees_with_autograd(members, bias, outputs):
    torch.manual_seed(0)
    network = Mlp([5, 7, 6, outputs], np.random.default_rng(0), "cpu", members=members, bias=bias)
    network.parameters.normal_()
    x, push = torch.randn(9, 5), torch.randn(members, 9, outputs)
    leaves = network.parameters.clone().requires_grad_(), x.clone().requires_grad_()
    expected = autograd_forward(network, *leaves)
    by_parameter, by_input = torch.autograd.grad(expected, leaves, push)
    torch.testing.assert_close(network(x), expected)
    network.backward(push)
    torch.testing.assert_close(network.gradient, by_parameter, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        network.input_gradient(push, 2), by_input[:, -2:], atol=1e-4, rtol=1e-4
    )


def test_adam_agrees_with_torch():
    ours, theirs = Adam(torch.ones(4), torch.zeros(4)), torch.ones(4, requires_grad=True)
    reference = torch.optim.Adam([theirs], lr=0.1)
    for gradient in torch.randn(20, 4, generator=torch.Generator().manual_seed(0)):
        ours.gradient.copy_(gradient), setattr(theirs, "grad", gradient)
        ours.step(0.1), reference.step()
    torch.testing.assert_close(ours.parameters, theirs)


def test_kl_by_hand():
    new = Gaussian(torch.tensor([[1.0, 0.0]]), torch.tensor([2.0, 0.5]).log())
    kl, _ = new.kl_from(torch.zeros(1, 2), torch.tensor([1.0, 0.5]))
    assert kl == pytest.approx(np.log(2) + (1 + 1) / 8 - 0.5)  # reversed, it would be 1.31


@pytest.mark.parametrize("agent", ["ppo_penalty", "ppo_clip"])
def test_ppo_gradients_agree_with_autograd_on_torchs_own_distributions(agent):
    torch.manual_seed(0)
    env = gymnasium.make_vec("quad_mj:QuadRate-v0", 8)
    learner = learner_for(env, agent, minibatch=128, beta=3, gain_penalty=0.5)
    learner.old_std, learner._step = torch.full((4,), 0.5), lambda _: None
    learner.prepare_dataset(learner.play_steps())
    batch, actor = learner.dataset[0], learner.actor
    actor.parameters += 0.07 * torch.randn_like(actor.parameters)
    kl = learner.calc_gradients(batch)

    parameters = actor.parameters.clone().requires_grad_()
    mean = autograd_forward(actor, parameters, batch["obs"].reshape(-1, 8)).view(-1, 4)
    old, new = Normal(batch["mu"], 0.5), Normal(mean, parameters[-1].exp())
    ratio = (new.log_prob(batch["actions"]) - old.log_prob(batch["actions"])).sum(1).exp()
    gain, divergence = ratio * batch["advantages"], kl_divergence(old, new).sum(1)
    clipped = torch.minimum(gain, ratio.clamp(0.8, 1.2) * batch["advantages"])
    loss = 3 * divergence - gain if agent == "ppo_penalty" else -clipped
    loss = loss + 0.5 * mean.square().sum(1) / (batch["obs"].square().sum(1) + 0.01)
    (expected,) = torch.autograd.grad(loss.mean(), parameters)
    assert (clipped != gain).any()  # or the two losses could not be told apart
    assert kl == pytest.approx(divergence.mean().item(), rel=1e-4)
    torch.testing.assert_close(actor.gradient, expected, atol=1e-5, rtol=1e-3)


def test_advantages_bootstrap_a_time_out_from_its_final_state_and_a_crash_from_nothing():
    learner = learner_for(
        Counter(), "ppo_penalty", horizon=3, minibatch=6, gamma=0.5, gae_lambda=0.8
    )
    learner._value, learner.old_std = lambda observation: 10 + observation, torch.ones(1)
    rollout = learner.play_steps()
    first = 1 + 0.5 * 11 - 10
    timed_out, crashed = 1 + 0.5 * 12 - 11, 1 - 11
    expected = [
        [first + 0.4 * timed_out, first + 0.4 * crashed],
        [timed_out, crashed],
        [first, first],
    ]
    assert (rollout["returns"] - rollout["values"]).view(3, 2).numpy() == pytest.approx(
        np.array(expected)
    )


@pytest.mark.parametrize(("lr", "target", "factor"), [(0.1, 1e-5, 2), (1e-12, 0.02, 0.5)])
@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_beta_rises_after_a_long_step_and_falls_after_none(lr, target, factor, optimizer):
    options = {"lr": lr, "kl_target": target, "beta": 1, "beta_factor": 0.5, "optimizer": optimizer}
    learner = learner_for(Counter(), "ppo_penalty", horizon=8, minibatch=8, **options)
    learner.iterate()
    assert learner.statistics()["beta"] == factor
    assert factor > 1 or learner.statistics()["kl"] < 1e-6


def test_n_step_rows_by_hand():
    replay, env = Replay(100, 2, 1, 1, n_step=2, gamma=0.5), Counter()
    observation, _ = env.reset()
    for _ in range(3):
        after, reward, terminated, truncated, info = env.step(None)
        replay.add(observation, observation, reward, info["final_obs"], terminated, truncated)
        observation = after
    # observation, action, next observation, return, discount
    expected = [[0, 0, 2, 1.5, 0.25], [0, 0, 2, 1.5, 0], [1, 1, 2, 1, 0.5], [1, 1, 2, 1, 0]]
    assert replay.rows[: len(replay)].tolist() == expected


@given(st.lists(st.tuples(st.integers(-3, 3), st.sampled_from("---TX")), min_size=4, max_size=20))
def test_n_step_rows_agree_with_a_plain_loop(steps):
    replay = Replay(100, 1, 1, 1, n_step=3, gamma=0.5)
    for t, (reward, end) in enumerate(steps):
        replay.add(
            *np.array([[t], [0], [reward], [t + 1]], float),
            np.array([end == "X"]),
            np.array([end == "T"]),
        )
    for t, row in enumerate(replay.rows[: len(replay)]):
        length = next(k + 1 for k in range(3) if steps[t + k][1] != "-" or k == 2)
        total = sum(0.5**k * steps[t + k][0] for k in range(length))
        assert row.tolist() == [
            t,
            0,
            t + length,
            total,
            0.5**length * (steps[t + length - 1][1] != "X"),
        ]


@pytest.mark.parametrize("agent", ["sac", "ddpg_pid"])
def test_off_policy_targets_by_hand(agent):
    """With constant target critics, a time-out keeps its next value and a crash loses it."""
    options = {"initial_std": 0.01, "temperature": 0.2} if agent == "sac" else {}
    learner = learner_for(
        Counter(), agent, gamma=0.5, n_step=1, warmup=99, critic_warmup=9, **options
    )
    learner.iterate(), learner.iterate()
    learner.actor.parameters.zero_(), learner.target_critic.parameters.zero_()
    learner.target_critic.biases[-1][:, 0, 0] = torch.tensor([4.0, 7.0][: learner.critics])
    learner._normal, targets = lambda *shape: torch.zeros(shape), []
    learner._fit_critic = lambda _, target: targets.extend(target[:, 0].tolist())
    rows = torch.tensor(learner.replay.rows[2:4])
    assert rows[:, 2].tolist() == [2, 2]  # the final state, not the reset's
    learner.update(*rows.split([2, 1, 1, 1], dim=1))
    entropy_bonus = 0.2 * np.log(0.01 * np.sqrt(2 * np.pi)) if agent == "sac" else 0
    assert targets == pytest.approx([1 + 0.5 * (4 + entropy_bonus), 1], abs=1e-5)


@pytest.mark.parametrize("agent", ["sac", "ddpg_pid"])
def test_actor_gradients_agree_with_autograd(agent):
    torch.manual_seed(0)
    learner = learner_for(gymnasium.make_vec("quad_mj:QuadRate-v0", 2), agent, critic_warmup=0)
    learner.actor.parameters.normal_(0, 0.15), learner.critic.parameters.normal_(0, 0.2)
    inputs, noise, before = torch.randn(16, 36), torch.randn(32, 4), copy.deepcopy(learner.actor)
    learner._normal, learner._fit_critic = lambda *_: noise, lambda *_: None
    learner.update(inputs, torch.randn(16, 32), torch.zeros(16, 1), torch.ones(16, 1))

    parameters, observation = before.parameters.clone().requires_grad_(), inputs[:, :32]
    heads = autograd_forward(before, parameters, observation.reshape(64, 8))[0]
    unsquashed = heads[:, 0].view(16, 4)
    if agent == "sac":
        policy = Normal(unsquashed, learner.settings.initial_std * heads[:, 1].view(16, 4).exp())
        unsquashed = policy.mean + policy.stddev * noise[:16]
        log_prob = policy.log_prob(unsquashed) - (1 - unsquashed.tanh() ** 2).log()
        penalty = learner.settings.temperature * log_prob.sum(1)
    else:
        penalty = learner.settings.action_decay * unsquashed.square().sum(1) / 2
    choice = torch.cat([observation, unsquashed.tanh()], 1)
    value = autograd_forward(learner.critic, learner.critic.parameters, choice).amin(0)[:, 0]
    (expected,) = torch.autograd.grad((penalty - value).mean(), parameters)
    torch.testing.assert_close(learner.actor.gradient, expected, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize(("target_entropy", "direction"), [(5, 1), (-9, -1)])
def test_temperature_moves_towards_the_target_entropy(target_entropy, direction):
    learner = learner_for(Counter(), "sac", warmup=0, n_step=1, target_entropy=target_entropy)
    learner.iterate()
    assert np.sign(learner.statistics()["temperature"] - learner.settings.temperature) == direction


def test_ornstein_uhlenbeck_noise_has_its_deviation_and_memory():
    learner = learner_for(Counter(), "ddpg_pid", noise=0.1, noise_theta=0.2)
    noise = np.array([learner.explore(torch.zeros(2, 1))[0, 0] for _ in range(5000)])
    assert noise.std() == pytest.approx(0.1, rel=0.08)
    assert np.corrcoef(noise[1:], noise[:-1])[0, 1] == pytest.approx(0.8, abs=0.03)


def pendulums(count):
    wrappers = gymnasium.wrappers
    scaled = [lambda env: wrappers.RescaleAction(env, np.float32(-1), np.float32(1))]
    options = {"autoreset_mode": AutoresetMode.SAME_STEP}
    return gymnasium.make_vec("Pendulum-v1", count, "sync", options, scaled)


OFF_POLICY = {
    "updates": 4,
    "gamma": 0.98,
    "n_step": 3,
    "critic_warmup": 0,
    "warmup": 500,
    "batch": 128,
}


@pytest.mark.parametrize(
    ("agent", "envs", "steps", "options"),
    [
        (
            "ppo_penalty",
            16,
            120_000,
            {
                "horizon": 100,
                "minibatch": 200,
                "epochs": 8,
                "lr": 0.003,
                "gamma": 0.95,
                "gae_lambda": 0.9,
                "initial_std": 0.8,
            },
        ),
        ("sac", 8, 14_000, OFF_POLICY | {"initial_std": 1, "temperature": 0.5}),
        (
            "ddpg_pid",
            8,
            14_000,
            OFF_POLICY | {"action_decay": 0.1, "actor_lr": 0.002, "noise": 0.4},
        ),
    ],
)
def test_solves_pendulum(agent, envs, steps, options):
    learner = learner_for(pendulums(envs), agent, steps, **options)
    while learner.steps < steps:
        learner.iterate()
    policy, test = Policy(*learner.policy()), pendulums(30)
    observation, total = test.reset(seed=1000)[0], 0
    for _ in range(200):
        observation, reward, *_ = test.step(policy(observation))
        total += reward.mean()
    assert total > -250  # hanging still scores about −1200, and the best possible about −150
