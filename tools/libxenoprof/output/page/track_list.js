// SPDX-License-Identifier: GPL-2.0-or-later
// A list of tracks over time, with its key and its tooltip. A range is chosen in it by the pointer or by the keys.
import {resolveColour} from './colours.js';
import {byId, element, legend, swatch} from './dom.js';
import {pictureOf} from './pictures.js';
import {placed, RowCanvas} from './rows.js';
import {state, update} from './state.js';
import {nrSlices, sliceStart} from './time.js';
import {hideTooltip, showTooltip} from './tooltip.js';
import {kindsInOrder} from './tracks.js';
import {count, counted, percent, seconds} from './words.js';

/**
 * @typedef {import('./rows.js').Painter} Painter
 * @typedef {import('./time.js').SliceRange} SliceRange
 * @typedef {import('./tracks.js').Kind} Kind
 * @typedef {import('./tracks.js').Track} Track
 */

export const NAME_WIDTH = 160;
const TRACK_GAP = 2;
/** A press that moves less is a click, and chooses nothing. */
const LEAST_DRAG = 4;
const [MOST_IN_TOOLTIP, MOST_IN_KEY] = [8, 10];

/**
 * @param {number} a
 * @param {number} b
 */
const slicesBetween = (a, b) => ({from: Math.min(a, b), until: Math.max(a, b) + 1});

/** @param {SliceRange} range */
const chooseRange = range => update({range: range.until - range.from < nrSlices ? range : null});

export class TrackList {
	/**
	 * @param {string} id
	 * @param {(range: SliceRange?) => void} preview marks a range that is being chosen, in every list
	 */
	constructor(id, preview) {
		this.preview = preview;
		this.host = byId(id);
		this.key = byId(`${id}-key`);
		/** @type {Track[]} */
		this.tracks = [];
		/** @type {Set<Kind>} */
		this.seen = new Set();
		this.rows = new RowCanvas(this.host, (pen, first, end) => this.paint(pen, first, end));
		this.selection = element('div', 'selection');
		this.rows.content.append(element('div', 'hatch'), this.selection);
		this.cursor = {row: 0, slice: 0, anchor: /** @type {number?} */ (null)};
		this.listenToPointer();
		this.listenToKeys();
	}

	get sliceWidth() {
		return (this.rows.width - NAME_WIDTH) / nrSlices;
	}

	/** @param {Track[]} tracks */
	show(tracks) {
		this.tracks = tracks;
		this.seen = new Set();
		this.cursor.row = Math.min(this.cursor.row, Math.max(0, tracks.length - 1));
		this.rows.setRows(tracks.length, tracks.length > 8 ? 18 : 26);
		this.rows.paint();
	}

	/** @type {Painter} */
	paint(pen, first, end) {
		const {pitch, width} = this.rows;

		pen.imageSmoothingEnabled = false;
		pen.fillStyle = resolveColour('var(--card)');
		for (let row = first; row < end; row++) {
			const {canvas, kinds} = pictureOf(this.tracks[row], pitch - TRACK_GAP);

			pen.fillRect(NAME_WIDTH, row * pitch, width - NAME_WIDTH, TRACK_GAP);
			pen.drawImage(canvas, NAME_WIDTH, row * pitch + TRACK_GAP, width - NAME_WIDTH, canvas.height);
			kinds.forEach(kind => this.seen.add(kind));
		}
		this.drawKey();
		return this.tracks.slice(first, end).map(({name}, i) => {
			const label = placed(
				element('div', 'track', name),
				0,
				(first + i) * pitch,
				NAME_WIDTH - 6,
				pitch,
			);

			label.style.lineHeight = `${pitch}px`;
			return label;
		});
	}

	/** Of what has been in view. */
	drawKey() {
		const {domains, rest} = kindsInOrder(this.seen);
		const more =
			domains.length > MOST_IN_KEY
				? [element('span', '', `and ${count(domains.length - MOST_IN_KEY)} more`)]
				: [];

		this.key.replaceChildren(...legend(domains.slice(0, MOST_IN_KEY)), ...more, ...legend(rest));
	}

	/** @param {SliceRange?} range */
	markRange(range) {
		this.selection.hidden = !range;
		if (range)
			placed(
				this.selection,
				NAME_WIDTH + range.from * this.sliceWidth,
				0,
				(range.until - range.from) * this.sliceWidth,
				this.tracks.length * this.rows.pitch,
			);
	}

	/**
	 * @param {number} row
	 * @param {number} slice
	 */
	describe(row, slice) {
		const parts = this.tracks[row].parts(slice).sort((a, b) => b.share - a.share);
		const lines = parts.slice(0, MOST_IN_TOOLTIP).map(({kind, share, samples}) => {
			const number = samples ? ` (${counted(samples, 'sample')})` : '';

			return element('div', '', swatch(kind.colour), `${kind.name}: ${percent(share, 1)}${number}`);
		});
		const times = `${seconds(sliceStart(slice))} to ${seconds(sliceStart(slice + 1))} s`;
		const more =
			parts.length > MOST_IN_TOOLTIP ? [`and ${count(parts.length - MOST_IN_TOOLTIP)} more`] : [];

		return [
			element(
				'b',
				'',
				`${this.tracks[row].name}, ${times}`,
			),
			...lines,
			...more,
		];
	}

	/** @param {MouseEvent} event */
	cellAt(event) {
		const {x, row} = this.rows.pointOf(event);
		const slice = Math.floor((x - NAME_WIDTH) / this.sliceWidth);

		return {
			row: Math.max(0, Math.min(this.tracks.length - 1, row)),
			slice: Math.max(0, Math.min(nrSlices - 1, slice)),
		};
	}

	listenToPointer() {
		const {content} = this.rows;
		/** @type {PointerEvent?} */
		let press = null;
		const dragged = (/** @type {PointerEvent} */ event) =>
			press && Math.abs(event.clientX - press.clientX) >= LEAST_DRAG
				? slicesBetween(this.cellAt(press).slice, this.cellAt(event).slice)
				: null;

		content.onpointerdown = event => {
			press = event.button ? null : event;
			this.cursor = {...this.cellAt(event), anchor: null};
			content.setPointerCapture(event.pointerId);
		};
		content.onpointermove = event => {
			const {row, slice} = this.cellAt(event);

			if (press)
				this.preview(dragged(event) || state.range);
			showTooltip(this.describe(row, slice), {x: event.clientX, y: event.clientY});
		};
		content.onpointerup = content.onpointercancel = event => {
			const range = event.type === 'pointerup' ? dragged(event) : null;

			press = null;
			if (range)
				chooseRange(range);
			this.preview(state.range);
		};
		content.onpointerleave = hideTooltip;
	}

	showCursor() {
		const {row, slice, anchor} = this.cursor;

		this.preview(anchor === null ? state.range : slicesBetween(anchor, slice));
		showTooltip(
			this.describe(row, slice),
			this.rows.moveCursor(row, NAME_WIDTH + slice * this.sliceWidth, this.sliceWidth),
		);
	}

	/**
	 * Returns whether it is a key of the timeline's.
	 * @param {KeyboardEvent} event
	 */
	takeKey({key, shiftKey}) {
		const {row, slice, anchor} = this.cursor;
		const jump = Math.ceil(nrSlices / 10);
		/** @type {Record<string, number>} */
		const slices = {
			ArrowLeft: slice - 1,
			ArrowRight: slice + 1,
			PageUp: slice - jump,
			PageDown: slice + jump,
			Home: 0,
			End: nrSlices,
		};
		const start = anchor === null ? slice : anchor;

		if (key in slices)
			this.cursor = {
				row,
				slice: Math.max(0, Math.min(nrSlices - 1, slices[key])),
				anchor: shiftKey ? start : null,
			};
		else if (key === 'ArrowUp' || key === 'ArrowDown')
			this.cursor.row = Math.max(
				0,
				Math.min(this.tracks.length - 1, row + (key === 'ArrowUp' ? -1 : 1)),
			);
		else if (key === 'Enter')
			chooseRange(slicesBetween(start, slice));
		else if (key === 'Escape')
			update({range: null});
		else
			return false;
		if (key === 'Enter' || key === 'Escape')
			this.cursor.anchor = null;
		return true;
	}

	listenToKeys() {
		this.host.onfocus = () => this.host.matches(':focus-visible') && this.showCursor();
		this.host.onblur = () => {
			this.cursor.anchor = null;
			this.preview(state.range);
			hideTooltip();
		};
		this.host.onkeydown = event => {
			if (event.altKey || event.ctrlKey || event.metaKey || !this.takeKey(event))
				return;
			event.preventDefault();
			this.showCursor();
		};
	}
}
