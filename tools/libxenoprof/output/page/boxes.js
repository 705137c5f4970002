// SPDX-License-Identifier: GPL-2.0-or-later
// Lays a flame graph out: a box for each node of a tree that is wide enough, and one for the rest of its siblings.
import {comparison} from './data.js';
import {stacksFor} from './selection.js';
import {nrStacks} from './stacks.js';
import {childNode, treeFor} from './tree.js';

/**
 * @typedef {import('./selection.js').Selection} Selection
 * @typedef {import('./stacks.js').StackRange} StackRange
 * @typedef {import('./state.js').State} State
 * @typedef {import('./tree.js').TreeNode} TreeNode
 */

/** In place of a frame: the root, and a box for all its parent's children that are too thin to draw. */
export const [ALL_FRAMES, THIN_FRAMES] = [-1, -2];

/**
 * @typedef {object} Box
 * @property {number} frame
 * @property {number} depth
 * @property {number} left as a share of the graph's width
 * @property {number} width likewise
 * @property {TreeNode} node for thin frames: the range of all their parent's children
 * @property {Box?} parent
 * @property {Box[]} children
 */

/** Running sums of a weight, in a tree's order, which give any box's sum at once. They are large, so are used again. */
export class BoxSums {
	constructor() {
		this.before = new Float64Array(nrStacks + 1);
	}

	/**
	 * @param {Int32Array} order
	 * @param {StackRange} part of the order
	 * @param {Float64Array} weights by stack
	 * @param {StackRange} counted the other stacks have no weight
	 * @param {Uint8Array?} [isCounted] nor have those that are 0 here
	 */
	fill(order, part, weights, {lo, hi}, isCounted = null) {
		const {before} = this;
		let sum = before[part.lo];

		for (let i = part.lo; i < part.hi; i++) {
			const stack = order[i];

			if (stack >= lo && stack < hi && (!isCounted || isCounted[stack]))
				sum += weights[stack];
			before[i + 1] = sum;
		}
	}

	/**
	 * @param {Box} box
	 * @returns {number}
	 */
	of({frame, node, parent}) {
		const all = this.before[node.hi] - this.before[node.lo];
		const drawn = frame === THIN_FRAMES && parent ? parent.children.slice(0, -1) : [];

		return drawn.reduce((rest, sibling) => rest - this.of(sibling), all);
	}
}

const widthSums = new BoxSums();
const meanWidths = new Float64Array(comparison ? nrStacks : 0);

/**
 * In a diff a stack is as wide as the mean of its two shares, so that what is gone can be seen too. Each side's samples
 * are scaled by the other's sum, which keeps them whole numbers.
 * @param {Selection} selection
 * @param {string} side
 */
function widthsOf(
	{
		weights: {
			sides: [after, before],
		},
		sums,
	},
	side,
) {
	if (!comparison || side)
		return side === 'before' && comparison ? before : after;
	for (let stack = 0; stack < nrStacks; stack++)
		meanWidths[stack] = after[stack] * (sums[1] || 1) + before[stack] * (sums[0] || 1);
	return meanWidths;
}

/** Only the last one that was made can be used. */
export class Graph {
	/**
	 * @param {Selection} selection
	 * @param {Pick<State, 'inverted' | 'root' | 'zoom' | 'width'>} view
	 * @param {number} leastShare of the width, that a box must have
	 */
	constructor(selection, {inverted, root, zoom, width}, leastShare) {
		this.selection = selection;
		this.stacks = root ? stacksFor(selection, root) : selection;
		this.tree = treeFor(inverted, root && root.frame);
		this.widths = widthsOf(selection, width);
		this.sumWidths(this.tree.root);

		/** @type {Box[][]} from left to right */
		this.levels = [];
		this.root = this.addBox(null, ALL_FRAMES, this.tree.root, 0, 1);
		this.zoomed = this.zoomTo(zoom);
		/** The weights of all its stacks, and of those in the zoom. */
		this.all = widthSums.of(this.root);
		this.whole = widthSums.of(this.zoomed);
		if (this.whole)
			this.expand(this.zoomed, this.whole * leastShare);
	}

	/** @param {TreeNode} node */
	sumWidths(node) {
		widthSums.fill(this.tree.order, node, this.widths, this.stacks);
	}

	/**
	 * @param {Box?} parent
	 * @param {number} frame
	 * @param {TreeNode} node
	 * @param {number} left
	 * @param {number} width
	 */
	addBox(parent, frame, node, left, width) {
		/** @type {Box} */
		const box = {frame, depth: node.depth, left, width, node, parent, children: []};

		if (parent)
			parent.children.push(box);
		if (box.depth === this.levels.length)
			this.levels.push([]);
		this.levels[box.depth].push(box);
		return box;
	}

	/**
	 * As far as there are such samples.
	 * @param {number[]} path
	 */
	zoomTo(path) {
		let box = this.root;

		for (const frame of path) {
			const children = this.tree.childrenOf(box.node, node => this.sumWidths(node));
			const index = children.frames.indexOf(frame);

			if (
				index < 0 ||
				widthSums.before[children.bounds[index]] ===
					widthSums.before[children.bounds[index + 1]]
			)
				break;
			box = this.addBox(box, frame, childNode(children, index, box.depth + 1), 0, 1);
		}
		return box;
	}

	/**
	 * Add its children, the widest first, and all below them.
	 * @param {Box} box
	 * @param {number} least
	 */
	expand(box, least) {
		const children = this.tree.childrenOf(box.node, node => this.sumWidths(node));
		const {frames, bounds} = children;
		const wide = [];
		let [left, thin] = [box.left, 0];

		for (let index = 0; index < frames.length; index++) {
			const sum = widthSums.before[bounds[index + 1]] - widthSums.before[bounds[index]];

			if (sum >= least)
				wide.push({index, sum});
			else
				thin += sum;
		}
		for (const {index, sum} of wide.sort((a, b) => b.sum - a.sum || frames[a.index] - frames[b.index])) {
			this.expand(
				this.addBox(
					box,
					frames[index],
					childNode(children, index, box.depth + 1),
					left,
					sum / this.whole,
				),
				least,
			);
			left += sum / this.whole;
		}
		if (thin)
			this.addBox(
				box,
				THIN_FRAMES,
				{lo: bounds[0], hi: box.node.hi, depth: box.depth + 1, children: null},
				left,
				thin / this.whole,
			);
	}
}

/**
 * The frames from the root to the box, as a zoom has them.
 * @param {Box} box
 * @returns {number[]}
 */
export const pathTo = box => (box.parent ? [...pathTo(box.parent), box.frame] : []);
