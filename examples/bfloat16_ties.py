"""Keras's top-k counts every tie as a hit, and bfloat16 logits tie often. See how much it adds.

Needs Keras, PyTorch and Transformers, which downloads distilgpt2 on the first run.
"""

import keras
import torch
import transformers

import hitrate

MODEL = "distilbert/distilgpt2"
TEXT = """\
The ferry to the island leaves twice a day, once in the morning and once in the late afternoon. \
In the winter, when the weather is bad, it may not leave at all, and the people who live there \
have learned to keep enough food in the house for a week. There is one shop, one school and one \
doctor, who also looks after the sheep. Most of the young people go to the mainland to study, \
and only a few of them come back. Those who do say that they missed the sound of the sea.

To make bread, you need flour, water, salt and yeast. Mix them in a large bowl until there is no \
dry flour left, then cover the bowl and leave it in a warm place for about two hours. When the \
dough has doubled in size, turn it out onto the table and shape it into a ball. Let it rest \
while the oven heats up. Bake it for forty minutes, or until the crust is dark brown, and try to \
wait until it has cooled before you cut the first slice.

The town council met on Tuesday night to discuss the future of the old library, which has been \
closed since a storm damaged the roof last year. The repairs are expected to cost more than the \
building is worth, according to a report that was published earlier this month. Several members \
of the public spoke against the plan to sell it. The mayor said that no decision had been made, \
and that the council would vote on the matter at its next meeting.

A computer program is a list of instructions that tells a machine what to do. The machine does \
exactly what it is told, which is not always the same as what the programmer had in mind. For \
this reason, a large part of the job is to find out why a program does not work. The best way to \
do that is to make the problem as small as possible, change one thing at a time, and write down \
what happens. It is slow, but it is much faster than guessing.

The home team scored in the first five minutes and spent the rest of the game trying to hold on \
to the lead. They almost did. With less than a minute to go, the ball hit the post, bounced off \
the back of the goalkeeper and rolled over the line. After the match, the coach said that he was \
proud of his players, and that they would have to learn from it and move on. They play again on \
Saturday.

Water that falls as rain on the hills runs down into streams, and the streams join to form a \
river. Over thousands of years the river cuts a valley through the rock, carrying sand and \
stones with it on its way to the sea. Where the land is flat, it slows down and drops what it \
was carrying. That is why the soil near the mouth of a river is so good for farming, and why so \
many of the largest cities in the world were built there."""


def top_1_accuracies() -> dict[str, float]:
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL)
    tokens = transformers.AutoTokenizer.from_pretrained(MODEL)(TEXT, return_tensors="pt").input_ids
    with torch.no_grad():
        logits = model(tokens).logits[0, :-1]
    labels, rounded = tokens[0, 1:].numpy(), logits.bfloat16()
    print(f"{len(labels)} tokens")

    ours = hitrate.SparseTopKCategoricalAccuracy
    theirs = keras.metrics.SparseTopKCategoricalAccuracy
    return {
        "float32": ours(k=1)(labels, logits),
        "bfloat16": ours(k=1)(labels, rounded),
        "bfloat16, optimistic ties": ours(k=1, ties="optimistic")(labels, rounded),
        # Widening keeps every tie, and lets any back end read the values.
        "bfloat16, Keras": float(theirs(k=1)(labels, rounded.float().numpy())),
    }


if __name__ == "__main__":
    for name, accuracy in top_1_accuracies().items():
        print(f"{name:<28}{accuracy:.1%}")
