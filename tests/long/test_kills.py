from tests.support.kills import check_kills


def test_a_hundred_kills_change_nothing(fac):
    run = [
        "cheetah-run",
        "threads=1",
        "replay_size=20k",
        "eval_every=10k",
        "log_every=1k",
        "checkpoint_every=0.2",
    ]
    print("frames:", check_kills(fac, run, kills=100, seed=2, longest_pause=0.5))
