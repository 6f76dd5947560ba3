"""One bar for the run and one line for each evaluation, in place of Trainer's nested bars and raw logs."""

import sys
from typing import Any

from tqdm.auto import tqdm
from transformers import ProgressCallback, TrainerControl, TrainerState, TrainingArguments

from modeling_siamesebert.evaluation.report import METRIC_NAMES

_SHOWN = {"loss": "loss"} | {f"eval_{key}": f"dev {name}" for key, name in METRIC_NAMES.items()}


class BriefProgress(ProgressCallback):
    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self.current_step = state.global_step
        hidden = args.disable_tqdm or not state.is_world_process_zero
        self.training_bar = tqdm(
            total=state.max_steps, initial=state.global_step, disable=hidden, mininterval=1
        )

    def on_prediction_step(self, *_: Any, **__: Any) -> None:
        return

    def on_log(
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: TrainerControl,
        logs: Any = None,
        **_: Any,
    ) -> None:
        shown = [f"{name} {logs[key]:.3f}" for key, name in _SHOWN.items() if key in logs]
        if shown and state.is_world_process_zero:
            tqdm.write(f"epoch {state.epoch:.3g}: {', '.join(shown)}", file=sys.stderr)
