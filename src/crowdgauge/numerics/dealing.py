"""Dealing cards into hands so that no hand holds a card twice: workers to tasks, or tasks to workers."""

import numpy as np

from .arrays import Floats, Ints
from .jit import kernel


@kernel
def deal(hands: Ints, cards: int, reshuffle: bool, uniforms: Floats) -> Ints:
    """Cards from 0 to `cards` - 1 for hands of the given sizes, one hand after another.

    With `reshuffle` each hand is an independent sample. Without it the deck is used up before it is
    shuffled again, so that every run of `cards` values holds each card once. No hand may exceed `cards`.
    """
    deck = np.empty(cards, np.int32)
    for card in range(cards):
        deck[card] = card
    dealt = np.empty(len(uniforms), np.int32)
    left = cards
    position = 0
    for size in hands:
        if reshuffle:
            left = cards
        held = 0
        for taken in range(size):
            if left == 0:
                # Dealt cards pile up from the back, so this hand's lie at the front, where they are skipped.
                left = cards
                held = taken
            pick = held + int(uniforms[position] * (left - held))
            left -= 1
            card = deck[pick]
            deck[pick] = deck[left]
            deck[left] = card
            dealt[position] = card
            position += 1
    return dealt


@kernel
def add_cards(hands: Ints, wanted: Ints, stock: Ints) -> Ints:
    """One more card for each row of `hands`: the first from `wanted` on that is in stock and new to the hand.

    The card is taken from `stock`. A hand that can take none gets -1.
    """
    added = np.full(len(wanted), -1, np.int32)
    for hand in range(len(wanted)):
        for step in range(len(stock)):
            card = (wanted[hand] + step) % len(stock)
            free = stock[card] > 0
            for place in range(hands.shape[1]):
                free = free and hands[hand, place] != card
            if free:
                stock[card] -= 1
                added[hand] = card
                break
    return added
