import copy
import math

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.vector import AutoresetMode
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.distributions import Normal, TanhTransform, TransformedDistribution
from toy_envs import Counter, Echo

from quad_mj.agents import ppo
from quad_mj.agents.networks import Mlp
from quad_mj.agents.optimizers import Adam, Sgd, Target
from quad_mj.agents.replay import Replay
from quad_mj.agents.returns import ReturnScale
from quad_mj.common import components, files
from quad_mj.common.errors import QuadError
from quad_mj.tracing.freezing import freeze
from quad_mj.training import checkpoint


def settings_for(agent, **changes):
    preset = files.read_preset("agent", agent)
    if "config" in changes:
        changes["config"] = preset["config"] | changes["config"]
    return components.build(preset | changes, "agent")


def learner_for(env, agent, steps=1000, **changes):
    changes = {"envs": env.num_envs, "actor_bias": True} | changes
    return settings_for(agent, **changes).learner(env, steps, 0, "cpu", 1)


def weights(learner):
    return nn.utils.parameters_to_vector(learner.policy().parameters()).detach().clone()


@pytest.mark.parametrize(("ours", "theirs"), [(Adam, torch.optim.Adam), (Sgd, torch.optim.SGD)])
def test_optimisers_and_clipping_agree_with_torch(ours, theirs):
    torch.manual_seed(0)
    twin = copy.deepcopy(network := Mlp(3, 2, [5], layer_norm=True))
    optimizer, reference = ours(network, max_grad_norm=2.0), theirs(twin.parameters(), lr=0.01)
    norms = []
    for x in torch.randn(20, 8, 3):
        optimizer.descend(network(x).square().mean(), torch.tensor(0.01))
        reference.zero_grad(), twin(x).square().mean().backward()
        norms.append(nn.utils.clip_grad_norm_(twin.parameters(), 2.0)), reference.step()
    assert min(norms) < 2 < max(norms)
    torch.testing.assert_close(network.state_dict(), twin.state_dict())


def test_a_target_trails_its_network():
    network = nn.Linear(1, 1, bias=False)
    nn.init.constant_(network.weight, 2.0)
    optimizer, target = Sgd(network), Target(network)
    optimizer.descend(network.weight.sum(), torch.tensor(1.0))
    target.follow(optimizer, 0.25)
    assert (network.weight.item(), target.network.weight.item()) == (1.0, 1.75)


@pytest.mark.parametrize("activation", ["relu", "elu", "tanh"])
@pytest.mark.parametrize("layer_norm", [False, True])
def test_an_actor_without_biases_maps_zero_to_zero_and_can_be_saved(activation, layer_norm):
    node = {"_target_": "quad_mj.agents.networks.Mlp"}
    node |= {"activation": activation, "layer_norm": layer_norm}
    options = {"actor_network": node, "actor_bias": False, "minibatch": 32}
    learner = learner_for(Echo(), "ppo_penalty", **options)
    learner.iterate()
    kinds = {type(layer).__name__.lower() for layer in learner.policy()}
    assert kinds == {"linear", activation, *["layernorm"] * layer_norm}
    network = freeze(learner.policy(), 3)
    assert not network(np.zeros((1, 6))).any() and network(np.ones((1, 6))).all()


@given(st.lists(st.lists(st.floats(-9, 9), min_size=1, max_size=5), min_size=1, max_size=5))
def test_the_return_scale_is_that_of_all_returns_so_far(batches):
    scale = ReturnScale()
    for batch in batches:
        scale.include(torch.tensor(batch, dtype=torch.float64))
    returns = np.concatenate([[0], *batches])  # it starts as one return of zero, of variance one
    assert scale.mean.item() == pytest.approx(returns.mean(), abs=1e-9)
    assert scale.variance.item() == pytest.approx(returns.var() + 1 / len(returns))


@pytest.mark.parametrize(
    ("loss", "advantage", "expected"),
    [
        ("penalty", 2, 3 * 0.7 - 2 * math.exp(0.5)),
        ("clip", 2, -2 * 1.2),
        ("clip", -2, 2 * math.exp(0.5)),
    ],
)
def test_ppo_losses_by_hand(loss, advantage, expected):
    """The mean has moved from 0 onto the action, 1, so the ratio is exp(1/2)."""
    one, old = torch.ones(1, 1), Normal(0.0, 1.0).log_prob(torch.ones(1))
    batch = ppo.Batch(
        0.3 * one, one, 0 * one, one, old, advantage * one[0], one[0], one[:, :0], one
    )
    settings = settings_for("ppo_penalty", loss=loss, gain_penalty=0.5)
    found = settings.actor_loss(Normal(one, one), batch, torch.tensor(0.7), torch.tensor(3.0))
    assert found.item() == pytest.approx(expected + 0.5 / (0.3**2 + 0.1**2))


def test_kl_is_from_the_old_policy_to_the_new():
    learner = learner_for(Counter(), "ppo_penalty", initial_std=2, minibatch=2, actor_bias=False)
    zero, one = torch.zeros(2, 1), torch.ones(2, 1)
    learner.update_actor(
        torch.arange(2), *ppo.Batch(zero, zero, one, one, *[zero[:, 0]] * 3, zero[:, :0], one)
    )
    kl = learner.kl * learner.settings.rollout / 2
    assert kl.item() == pytest.approx(np.log(2) + (1 + 1) / 8 - 0.5)  # reversed, it would be 1.31


def test_advantages_bootstrap_a_time_out_from_its_final_state_and_a_crash_from_nothing():
    options = {"horizon": 3, "minibatch": 6, "gamma": 0.5, "gae_lambda": 0.8}
    learner = learner_for(Counter(), "ppo_penalty", **options)
    learner.value = lambda observation: 10 + observation[..., 0]
    rollout = learner.rollout()
    first, timed_out, crashed = 1 + 0.5 * 11 - 10, 1 + 0.5 * 12 - 11, 1 - 11
    expected = np.array(
        [first + 0.4 * timed_out, first + 0.4 * crashed, timed_out, crashed, first, first]
    )
    returns = learner.return_scale.unscaled(rollout.scaled_return).numpy()
    assert returns == pytest.approx(expected + np.array([10, 10, 11, 11, 10, 10]), abs=1e-5)
    standardised = (expected - expected.mean()) / expected.std(ddof=1)
    assert rollout.advantage.numpy() == pytest.approx(standardised, abs=1e-5)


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
            *[np.array([[t]]), np.zeros((1, 1)), np.array([reward]), np.array([[t + 1]])],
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


def make_constant(network, value):
    with torch.no_grad():
        network[-1].weight.zero_(), network[-1].bias.fill_(value)


@pytest.mark.parametrize("agent", ["sac", "ddpg_pid"])
def test_off_policy_targets_by_hand(agent):
    """With constant target critics, a time-out keeps its next value and a crash loses it."""
    options = {"temperature": 0.2} if agent == "sac" else {}
    learner = learner_for(Counter(), agent, gamma=0.5, n_step=1, warmup=99, **options)
    learner.iterate(), learner.iterate()
    for critic, value in zip(learner.target_critic.network, [4.0, 7.0], strict=False):
        make_constant(critic, value)
    targets, rows = [], torch.tensor(learner.replay.rows[2:4])
    assert rows[:, 2].tolist() == [2, 2]  # the final state, not the reset's
    if agent == "sac":
        learner.known.actor.sample = lambda x, _: (0 * x, torch.full((2, 1), 3.0))  # log π is 3
    learner.fit_critic = lambda _, __, target: targets.extend(target[:, 0].tolist())
    learner.update_critic(rows, *[None, None] * (agent == "sac"))
    assert targets == pytest.approx([1 + 0.5 * (4 - 0.2 * 3 * (agent == "sac")), 1])


def test_sac_log_probabilities_agree_with_torchs_own_distributions():
    actor, observation = learner_for(Echo(), "sac").actor, torch.randn(50, 6)
    action, log_prob = actor.sample(observation, torch.randn(50, 4))
    mean, log_std = actor.gaussian(observation)
    squashed = TransformedDistribution(Normal(mean, log_std.exp()), TanhTransform())
    torch.testing.assert_close(log_prob[:, 0], squashed.log_prob(action).sum(1), atol=1e-4, rtol=0)
    torch.testing.assert_close(actor(observation.view(100, 3)).view(50, 4), mean.tanh())


def test_off_policy_actor_losses_by_hand():
    value, action = torch.tensor([[1.0], [3.0]]), torch.tensor([[1.0, 2.0], [0.0, 1.0]])
    sac = settings_for("sac").actor_loss(None, action, torch.tensor([[4.0], [6.0]]), value, 0.1)
    ddpg = settings_for("ddpg_pid", action_decay=0.3).actor_loss(None, action, value)
    assert (sac.item(), ddpg.item()) == pytest.approx((0.1 * 5 - 2, 0.3 * 3 / 2 - 2))


@given(
    st.integers(0, 12), st.integers(0, 5), st.integers(1, 4), st.sampled_from([0.15625, 0.3, 1, 2])
)
def test_the_actor_gets_the_updates_that_the_check_counts_on(warmup, alone, n_step, updates):
    options = {"warmup": warmup, "critic_warmup": alone, "n_step": n_step, "updates": updates}
    learner = learner_for(Counter(), "ddpg_pid", 21, actor=[2], critic=[2], batch=2, **options)
    before, ready = weights(learner), 0
    while learner.steps < 21:
        learner.iterate()
        ready += learner.steps >= warmup and len(learner.replay) > 0
    expected = max(int(ready * updates) - alone, 0)
    assert learner.actor_optimizer.steps == learner.settings.actor_updates(21) == expected
    assert learner.has_learned == (expected > 0)
    assert expected or weights(learner).equal(before)


@pytest.mark.parametrize(("target_entropy", "direction"), [(5, 1), (-9, -1)])
def test_temperature_moves_towards_the_target_entropy(target_entropy, direction):
    learner = learner_for(Counter(), "sac", warmup=0, n_step=1, target_entropy=target_entropy)
    learner.iterate()
    assert np.sign(learner.statistics()["temperature"] - learner.settings.temperature) == direction


def test_ornstein_uhlenbeck_noise_has_its_deviation_and_memory():
    learner = learner_for(Counter(), "ddpg_pid", noise=0.1, noise_theta=0.2)
    noise = np.array([learner.explore(np.zeros((2, 1)))[0, 0] for _ in range(5000)])
    assert noise.std() == pytest.approx(0.1, rel=0.08)
    assert np.corrcoef(noise[1:], noise[:-1])[0, 1] == pytest.approx(0.8, abs=0.03)


OFF = {"warmup": 8, "batch": 16, "buffer": 40, "critic_warmup": 2, "updates": 1.5, "n_step": 2}
ADAPTIVE = {"minibatch_size": 32, "normalize_input": True, "lr_schedule": "adaptive"}
SMALL = [
    ("ppo_penalty", {"minibatch": 32}),
    ("sac", OFF),
    ("ddpg_pid", OFF),
    ("rl_games", {"config": {"minibatch_size": 32}}),
    ("rl_games", {"config": ADAPTIVE}),
]


def trained(agent, options, iterations, path=None):
    """With a path, the learner is saved there and built anew at every third iteration."""
    learner = learner_for(Echo(), agent, **copy.deepcopy(options))
    for iteration in range(iterations):
        if path and iteration % 3 == 2:
            checkpoint.save(path, {"learner": learner.state_dict(), "rng": torch.get_rng_state()})
            learner, saved = learner_for(Echo(), agent, **options), checkpoint.load(path)
            learner.load_state_dict(saved["learner"]), torch.set_rng_state(saved["rng"])
        learner.iterate()
    return learner


@pytest.mark.parametrize(("agent", "options"), SMALL)
def test_a_learners_state_holds_everything(agent, options, tmp_path):
    whole, broken = trained(agent, options, 14), trained(agent, options, 14, tmp_path / "state")
    assert weights(whole).equal(weights(broken)) and whole.statistics() == broken.statistics()


@pytest.mark.parametrize(("agent", "options"), SMALL[3:])
def test_rl_games_policy_is_its_own_models_mean(agent, options, capsys, tmp_path):
    learner, observation = trained(agent, options, 3), 4 * torch.randn(9, 6)
    expected = learner.agent.get_action_values({"obs": observation})["mus"]
    found = freeze(learner.policy(), learner.width)(observation.numpy())
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert capsys.readouterr().out == "" and not list(tmp_path.iterdir())


def test_rl_games_reads_every_setting_that_we_offer():
    """It ignores unknown keys, so a misspelt one of ours would do nothing."""
    config = settings_for("rl_games").config.model_dump()
    config |= {"minibatch_size": 32, "lr_schedule": "adaptive", "bounds_loss_coef": 0.1}
    names = {"mini_epochs": "mini_epochs_num", "learning_rate": "last_lr"}
    for flipped in (config, {k: not v if isinstance(v, bool) else v for k, v in config.items()}):
        agent = learner_for(Echo(), "rl_games", config=flipped).agent
        assert agent.is_adaptive_lr
        for key in flipped.keys() - {"lr_schedule"}:
            assert getattr(agent, names.get(key, key)) == flipped[key], key
    with pytest.raises(QuadError, match=r"unknown key agent\.config\.lr; .* learning_rate"):
        settings_for("rl_games", config={"lr": 0.1})


def pendulums(count):
    wrappers = gymnasium.wrappers
    scaled = [lambda env: wrappers.RescaleAction(env, np.float32(-1), np.float32(1))]
    options = {"autoreset_mode": AutoresetMode.SAME_STEP}
    return gymnasium.make_vec("Pendulum-v1", count, "sync", options, scaled)


RL_GAMES = {"horizon_length": 100, "minibatch_size": 400, "mini_epochs": 8, "tau": 0.9}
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
        ("rl_games", 16, 120_000, {"initial_std": 0.8, "config": RL_GAMES}),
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
    policy, test = freeze(learner.policy(), 3), pendulums(30)
    observation, total = test.reset(seed=1000)[0], 0
    for _ in range(200):
        observation, reward, *_ = test.step(policy(observation))
        total += reward.mean()
    assert total > -250  # hanging still scores about −1200, and the best possible about −150
