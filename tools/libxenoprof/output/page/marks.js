// SPDX-License-Identifier: GPL-2.0-or-later
// Finds some frames in a flame graph: the boxes that are theirs, and the samples in which they are too thin to draw.
import {BoxSums, THIN_FRAMES} from './boxes.js';
import {remembered} from './dom.js';
import {nrStacks, sharedDepth, stackPath, stackStart} from './stacks.js';

/**
 * @typedef {import('./boxes.js').Box} Box
 * @typedef {import('./boxes.js').Graph} Graph
 * @typedef {import('./stacks.js').StackRange} StackRange
 * @typedef {import('./tree.js').Tree} Tree
 */

/**
 * @typedef {object} Marks
 * @property {Set<Box>} boxes
 * @property {Map<Box, number>} hidden for a box of thin frames: their share of the graph's width
 * @property {number} all their weight in the whole graph
 * @property {number} inZoom
 */

/**
 * Note for each stack whether the tree has such a frame of it. Its outermost is often that of the stack before.
 * @param {Uint8Array} found
 * @param {Tree} tree
 * @param {Uint8Array} isWanted by frame
 * @param {StackRange} stacks
 */
function findInStacks(found, {first, step}, isWanted, {lo, hi}) {
	let level = 0;

	for (let stack = lo; stack < hi; stack++) {
		const start = stackStart[stack];
		const end = stackStart[stack + 1];
		let place = start + Math.min(level, sharedDepth[stack]);

		while (place < end && !isWanted[stackPath[place]])
			place++;
		level = place - start;
		while (step > 0 && place < end && (place < first[stack] || !isWanted[stackPath[place]]))
			place++;
		found[stack] = place < end && (step > 0 || place <= first[stack]) ? 1 : 0;
	}
}

/** Returns a function that finds one kind of mark, and keeps what it can from one graph to the next. */
export function markFinder() {
	const found = new Uint8Array(nrStacks);
	const sums = new BoxSums();
	const search = remembered(
		(
			/** @type {Tree} */ tree,
			/** @type {Uint8Array} */ isWanted,
			/** @type {number} */ lo,
			/** @type {number} */ hi,
		) => findInStacks(found, tree, isWanted, {lo, hi}),
	);

	/**
	 * @param {Graph} graph
	 * @param {Uint8Array} isWanted by frame
	 * @param {StackRange} stacks to look in
	 */
	function find(graph, isWanted, {lo, hi}) {
		search(graph.tree, isWanted, lo, hi);
		sums.fill(
			graph.tree.order,
			graph.tree.root,
			graph.widths,
			{lo: Math.max(lo, graph.stacks.lo), hi: Math.min(hi, graph.stacks.hi)},
			found,
		);

		/** @type {Marks} */
		const marks = {
			boxes: new Set(),
			hidden: new Map(),
			all: sums.of(graph.root),
			inZoom: sums.of(graph.zoomed),
		};
		const visit = (/** @type {Box} */ box, /** @type {boolean} */ isBelowMark) => {
			const sum = sums.of(box);
			const isMarked = box.frame >= 0 && isWanted[box.frame] === 1;

			if (sum <= 0)
				return;
			if (isMarked)
				marks.boxes.add(box);
			if (box.frame === THIN_FRAMES && !isBelowMark)
				marks.hidden.set(box, sum / graph.whole);
			box.children.forEach(child => visit(child, isBelowMark || isMarked));
		};

		visit(graph.root, false);
		return marks;
	}

	return remembered(
		(
			/** @type {Graph} */ graph,
			/** @type {Uint8Array} */ isWanted,
			/** @type {number} */ lo,
			/** @type {number} */ hi,
		) => find(graph, isWanted, {lo, hi}),
	);
}
