"""`TokenAccuracy` in a real `Trainer`, on distilgpt2."""

import weakref

import pytest
import torch
import transformers
from support import run_page

import hitrate
from hitrate.transformers import TokenAccuracy

MODEL = "distilbert/distilgpt2"
TEXTS = [
    "One, two, three, four, five, six, seven.",
    "The kettle boiled, and she poured the water over the tea.",
    "This sequence and the next fill a batch, and both are masked.",
    "Nothing here counts.",
    "Monday, Tuesday, Wednesday and Thursday are days of the week.",
]


@pytest.fixture(scope="module")
def model():
    return transformers.AutoModelForCausalLM.from_pretrained(MODEL).eval()


@pytest.fixture(scope="module")
def tokens():
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    tokenizer.pad_token = tokenizer.eos_token
    tokens = dict(tokenizer(TEXTS, padding=True, return_tensors="pt"))
    tokens["labels"] = tokens["input_ids"].masked_fill(tokens["attention_mask"] == 0, -100)
    tokens["labels"][2:4] = -100
    return tokens


@pytest.fixture(scope="module")
def logits(model, tokens):
    with torch.no_grad():
        return model(**tokens).logits


def expected(logits, labels, k=1):
    hits = (logits[:, :-1].topk(k).indices == labels[:, 1:, None]).any(-1)
    return hits.sum().item() / (labels[:, 1:] != -100).sum().item()


@pytest.fixture
def trainer(model, tokens, tmp_path):
    def make(metric, **options):
        arguments = transformers.TrainingArguments(
            tmp_path,
            per_device_eval_batch_size=2,
            use_cpu=True,
            disable_tqdm=True,
            **{"batch_eval_metrics": True, **options},
        )
        dataset = torch.utils.data.StackDataset(**tokens)
        return transformers.Trainer(model, arguments, eval_dataset=dataset, compute_metrics=metric)

    return make


@pytest.mark.parametrize(
    ("k", "options"),
    [
        (1, {}),
        (5, {}),
        (1, {"batch_eval_metrics": False}),
        (1, {"batch_eval_metrics": False, "eval_do_concat_batches": False}),
    ],
)
def test_evaluate_counts_each_next_token(trainer, tokens, logits, k, options):
    result = trainer(TokenAccuracy(shift=True, k=k), **options).evaluate()["eval_token_accuracy"]
    assert 0.2 < result == expected(logits, tokens["labels"], k) < 1


class Interrupt(transformers.TrainerCallback):
    steps = 0

    def on_prediction_step(self, *args, **kwargs):
        self.steps += 1
        if self.steps == 2:
            raise KeyboardInterrupt


def test_persistent_workers_keep_no_counts_of_an_interrupted_evaluation(trainer, tokens, logits):
    options = {"dataloader_num_workers": 1, "dataloader_persistent_workers": True}
    evaluator = trainer(TokenAccuracy(shift=True), **options)
    evaluator.add_callback(Interrupt)
    with pytest.raises(KeyboardInterrupt):
        evaluator.evaluate()
    assert evaluator.evaluate()["eval_token_accuracy"] == expected(logits, tokens["labels"])


@pytest.mark.parametrize("in_batches", [True, False])
def test_shift_labels_are_not_passed_over(trainer, tokens, logits, in_batches):
    labels = tokens["input_ids"]
    shift_labels = torch.nn.functional.pad(labels[:, 1:], (0, 1), value=-100)
    dataset = torch.utils.data.StackDataset(**tokens, shift_labels=shift_labels)
    options = {"batch_eval_metrics": in_batches, "remove_unused_columns": False}
    with pytest.raises(ValueError, match=r'label_names=\["shift_labels"\].*shift=False'):
        trainer(TokenAccuracy(shift=True), **options).evaluate(dataset)
    advised = trainer(TokenAccuracy(shift=False), label_names=["shift_labels"], **options)
    assert advised.evaluate(dataset)["eval_token_accuracy"] == expected(logits, labels)


def test_a_mixture_of_experts_with_its_router_logits(trainer, tokens):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "vocab_size": 3}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2}
    config = transformers.MixtralConfig(**sizes, **heads, output_router_logits=True)
    evaluator, ids = trainer(TokenAccuracy(shift=True)), tokens["input_ids"] % 3
    model = evaluator.model = evaluator.model_wrapped = transformers.MixtralForCausalLM(config)
    result = evaluator.evaluate(torch.utils.data.StackDataset(input_ids=ids, labels=ids))
    assert result["eval_token_accuracy"] == expected(model(ids).logits, ids)


def test_each_evaluation_starts_afresh_even_after_an_interrupted_one(trainer, tokens, logits):
    evaluator = trainer(TokenAccuracy(shift=True))
    evaluator.add_callback(Interrupt)
    with pytest.raises(KeyboardInterrupt):
        evaluator.evaluate()
    for rows in ([4], [0, 1], [4]):
        result = evaluator.evaluate(torch.utils.data.Subset(evaluator.eval_dataset, rows))
        assert result["eval_token_accuracy"] == expected(logits[rows], tokens["labels"][rows])


def test_logits_are_shifted_as_a_view_and_not_kept(trainer, monkeypatch):
    metric, batches = TokenAccuracy(shift=True), []
    update_state = hitrate.Metric.update_state

    def check_view(self, labels, logits):
        assert logits.data_ptr() == batches[-1]().data_ptr()
        update_state(self, labels, logits)

    def compute_metrics(prediction, compute_result):
        assert all(earlier() is None for earlier in batches)
        batches.append(weakref.ref(prediction.predictions.untyped_storage()))
        return metric(prediction, compute_result)

    monkeypatch.setattr(hitrate.Metric, "update_state", check_view)
    trainer(compute_metrics).evaluate()
    assert [batch() for batch in batches] == [None] * 3


def test_without_shift_the_first_of_a_tuple_is_scored_in_place():
    logits, labels = torch.eye(3)[None], torch.tensor([[0, -100, 1]])
    prediction = transformers.EvalPrediction((logits, torch.zeros(7)), labels)
    assert TokenAccuracy(shift=False)(prediction) == {"token_accuracy": 0.5}


def test_mistakes_are_explained_and_leave_nothing_counted():
    with pytest.raises(TypeError, match="shift"):
        TokenAccuracy()
    metric, logits, labels = (
        TokenAccuracy(shift=True),
        torch.eye(3)[None],
        torch.tensor([[0, 0, 1]]),
    )
    for predictions, label_ids, words in [
        (logits.argmax(-1), labels, "preprocess_logits_for_metrics"),
        (logits, (labels, labels), "label_names"),
        (logits[0], labels[0], "shift=False"),
        (logits, labels + 7, "y_true has 7"),
    ]:
        metric(transformers.EvalPrediction(-logits, labels), compute_result=False)
        with pytest.raises((TypeError, ValueError), match=words):
            metric(transformers.EvalPrediction(predictions, label_ids))
        assert metric(transformers.EvalPrediction(logits, labels)) == {"token_accuracy": 1}


def test_the_integrations_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert 0 < run_page("integrations.md")["results"]["eval_token_accuracy"] < 1
