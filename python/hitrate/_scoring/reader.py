"""`Reader`: what the arguments of a batch hold, and the rule that follows for them."""

from typing import NamedTuple

from hitrate._inputs.arguments import Inputs
from hitrate._inputs.arrays import as_array, wrong_dtype
from hitrate._inputs.dtypes import ArrayLike, Shape
from hitrate._inputs.options import Options
from hitrate._scoring.layout import (
    Described,
    Layout,
    check_not_masks,
    describe,
    find_layout,
    find_signs,
)
from hitrate._scoring.numbering import Numbering
from hitrate._scoring.rule import ONE_PER_ROW, Detail, Loss, Rule
from hitrate._scoring.scorer import Scorer
from hitrate._scoring.unlabelled import described_stand_in
from hitrate._scoring.verdicts import Content
from hitrate.errors import InputValueError

_MOST_READINGS = 64


class Reading(NamedTuple):
    """How a pair of arguments is read.

    Attributes:
        axis: The class axis of `y_pred`, counted from 0, if it has one.
        label_shape: That of `y_true`, or of what stands in for it.
    """

    layout: Layout
    scorer: Scorer
    axis: int | None
    rows: Shape
    content: Content
    label_shape: Shape


class Reader:
    """A report works out what its arguments hold. A metric knows, and passes its own scorer."""

    def __init__(self, options: Options, counts_classes: bool, metric: Scorer | None) -> None:
        self.options, self._counts_classes, self._metric = options, counts_classes, metric
        self.numbering = Numbering(options)
        self._scorers: dict[tuple[Layout, bool], Scorer] = {}
        # Working out what a batch holds takes longer than counting a small one.
        self._readings: dict[tuple[Described, Described], Reading] = {}

    def looks_for_masks(self, described: Inputs) -> bool:
        """Whether only the values can say that labels in the scores' shape are one-hot or soft."""
        labels = described.y_true
        if self._metric or not self.guesses_axis() or labels is None or len(labels.shape) < 2:
            return False
        return all(
            each.shape[1:] == labels.shape[1:]
            and {each.kind, labels.kind} - {"integer"} == {"float"}
            for each in described.models.values()
        )

    def guesses_axis(self) -> bool:
        options = self.options
        is_told = options.ranked or options.scores or options.threshold is not None
        return options.axis == "auto" and not is_told

    def reading(self, y_true: Described | None, y_pred: Described) -> Reading:
        """From shapes and dtypes alone."""
        y_true = y_true or described_stand_in(self.options, y_pred)
        if reading := self._readings.get((y_true, y_pred)):
            return reading
        if len(self._readings) >= _MOST_READINGS:
            self._readings = {}
        return self._readings.setdefault((y_true, y_pred), self._read(y_true, y_pred))

    def reading_of_values(self, y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike) -> Reading:
        """With a look at the values, in the two cases where they may overrule the dtypes."""
        reading, options = self.reading(describe(y_true), describe(y_pred)), self.options
        if self._metric or options.hits:
            return reading
        if reading.layout.labels == "one_hot" and options.axis == "auto":
            check_not_masks(options, y_true, y_pred, weight is not None)
        elif reading.content.form == "classes" and options.classes is None:
            form = find_signs(
                options, as_array(y_true, "y_true"), as_array(y_pred, "y_pred"), weight
            )
            if form:
                scorer = self._scorer(reading.layout, signs=form == "signs")
                return reading._replace(scorer=scorer, content=reading.content._replace(form=form))
        return reading

    def _read(self, y_true: Described, y_pred: Described) -> Reading:
        layout = self._layout(y_true, y_pred)
        is_empty = 0 in y_true.shape  # An empty list does not say what later batches hold.
        if not is_empty:
            self.numbering.check(layout)
        scorer = self._new_scorer(self._rule(layout)) if is_empty else self._scorer(layout)
        rows = scorer.rows(y_true.shape, y_pred.shape)
        axis = None if layout.predictions in ONE_PER_ROW else scorer.rule.axis % len(y_pred.shape)
        columns = 2 if axis is None else y_pred.shape[axis]
        classes, content = self.options.classes, Content()
        if not is_empty:
            # A lone mask has two axes, as a batch of sequences does, whose tags are mostly text.
            is_mask = len(rows) == 2 and layout.predictions == "classes" and not layout.has_text
            content = Content(grouped=len(rows) > 1, images=len(rows) > 2 or is_mask, tags=())
        if layout.predictions in ("scores", "binary"):
            found = classes if classes and classes.from_columns else None
            content = content._replace(form=layout.predictions, columns=columns, found=found)
        elif self.options.scores and not is_empty:
            raise InputValueError(
                "option",
                "{scores} needs a score for each class, and {y_pred} has one value per row.",
                "If that is the positive class's score, use {use_binary}.",
                argument="y_pred",
            )
        elif not is_empty:
            has_words = layout.text_labels and classes is None
            content = content._replace(form="text" if has_words else "classes")
        if layout.predictions == "ranked" and columns < min(
            self.options.k[-1], len(classes or ()) or 2**63
        ):
            raise InputValueError(
                "option",
                "{k:{largest}} needs that many classes in each row, and {y_pred} lists {columns}.",
                argument="y_pred",
                largest=self.options.k[-1],
                columns=columns,
            )
        return Reading(layout, scorer, axis, rows, content, y_true.shape)

    def _layout(self, y_true: Described, y_pred: Described) -> Layout:
        if self.options.hits:
            if y_pred.kind == "text":
                raise wrong_dtype("text", "y_pred")
            return Layout("ids", "hits", text_labels=False, text_predictions=False)
        if self._metric is None:
            return find_layout(self.options, y_true, y_pred)
        # A metric takes text only as labels that name the columns of a table.
        text_labels = y_true.kind == "text" and self.options.classes is not None
        return Layout(*self._metric.rule[:2], text_labels, text_predictions=False)

    def _new_scorer(self, rule: Rule) -> Scorer:
        return Scorer(rule, self._metric.wording if self._metric else None)

    def _scorer(self, layout: Layout, signs: bool = False) -> Scorer:
        if scorer := self._scorers.get((layout, signs)):
            return scorer
        rule = self._rule(layout)._replace(ignore=self.numbering.ignored_ids(layout))
        scorer = self._new_scorer(rule._replace(class_ids=(-1, 1)) if signs else rule)
        return self._scorers.setdefault((layout, signs), scorer)

    def _rule(self, layout: Layout) -> Rule:
        options, classes = self.options, self.options.classes
        detail: Detail = "confusion" if options.confusion else "classes"
        scale = options.scores if layout.predictions in ("scores", "binary") else None
        return Rule(
            layout.labels,
            layout.predictions,
            axis=options.axis if isinstance(options.axis, int) else -1,
            k=options.k,
            ties=options.ties,
            threshold=self._metric.rule.threshold if self._metric else options.cut,
            class_ids=classes.ids if classes and classes.has_own_ids else None,
            class_count=len(classes) if classes else None,
            # The check of spellings must know which words the counted rows have.
            detail=detail
            if self._counts_classes or (layout.has_text and not classes)
            else "totals",
            loss=Loss(scale, options.bins, options.clip) if scale else None,
        )


def check_same_rows(readings: dict[str, Reading]) -> None:
    """Each model fits the labels, but one may take them for ids and another for one-hot rows."""
    (first, ours), *others = readings.items()
    for name, theirs in others:
        columns = ours.content.columns, theirs.content.columns
        if theirs.scorer.rule.loss and ours.scorer.rule.loss and columns[0] != columns[1]:
            raise InputValueError(
                "shapes",
                f"{{{first}}} has scores for {{ours}} classes, and {{y_pred}} for {{theirs}}.",
                "Their losses need the same classes. If one is padded, cut off the padding.",
                argument="y_pred",
                ours=columns[0],
                theirs=columns[1],
            ).about_model(name)
        if (theirs.rows, theirs.layout.labels) != (ours.rows, ours.layout.labels):
            raise InputValueError(
                "shapes",
                f"{{{first}}} has rows of shape {{ours}}, and {{y_pred}} of shape {{theirs}}.",
                "Score the models on the same rows.",
                argument="y_pred",
                ours=ours.rows,
                theirs=theirs.rows,
            ).about_model(name)
