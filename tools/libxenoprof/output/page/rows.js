// SPDX-License-Identifier: GPL-2.0-or-later
// A list of rows that scrolls, of which only those in view are painted. Their text is in elements above the canvas.
import {element} from './dom.js';

/**
 * Paints the rows from first up to end, each at its place in the whole list, and returns their labels.
 * @typedef {(pen: CanvasRenderingContext2D, first: number, end: number) => HTMLElement[]} Painter
 */

/**
 * @param {HTMLElement} target
 * @param {number} left
 * @param {number} top
 * @param {number} width
 * @param {number} height
 */
export function placed(target, left, top, width, height) {
	target.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
	return target;
}

export class RowCanvas {
	/**
	 * @param {HTMLElement} host
	 * @param {Painter} painter
	 */
	constructor(host, painter) {
		this.host = host;
		this.painter = painter;
		this.pitch = 1;
		this.nrRows = 0;
		this.canvas = element('canvas', '');
		this.labels = element('div', 'labels');
		this.cursor = element('div', 'cursor');
		this.content = element('div', 'content', this.canvas, this.labels, this.cursor);
		this.paintedAt = 0;
		host.append(this.content);
		host.onscroll = () => this.paintedAt === host.scrollTop || this.paint();
	}

	get width() {
		return this.host.clientWidth;
	}

	/**
	 * @param {number} nrRows
	 * @param {number} pitch
	 */
	setRows(nrRows, pitch) {
		this.nrRows = nrRows;
		this.pitch = pitch;
		this.content.style.height = `${nrRows * pitch}px`;
	}

	paint() {
		const {host, canvas, pitch, width} = this;
		const first = Math.floor(host.scrollTop / pitch);
		const end = Math.min(this.nrRows, Math.ceil((host.scrollTop + host.clientHeight) / pitch));
		const height = Math.max(0, end - first) * pitch;
		const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

		this.paintedAt = host.scrollTop;
		canvas.width = width * devicePixelRatio;
		canvas.height = height * devicePixelRatio;
		placed(canvas, 0, first * pitch, width, height);
		pen.scale(devicePixelRatio, devicePixelRatio);
		pen.translate(0, -first * pitch);
		this.labels.replaceChildren(...(height ? this.painter(pen, first, end) : []));
	}

	/** @param {MouseEvent} event */
	pointOf(event) {
		const {left, top} = this.content.getBoundingClientRect();

		return {x: event.clientX - left, row: Math.floor((event.clientY - top) / this.pitch)};
	}

	/**
	 * Scroll the list, and not the page, so that the row is in view.
	 * @param {number} row
	 */
	reveal(row) {
		const {host, pitch} = this;
		const isInView =
			row * pitch >= host.scrollTop && (row + 1) * pitch <= host.scrollTop + host.clientHeight;

		if (!isInView)
			host.scrollTop = (row - Math.floor(host.clientHeight / pitch / 2)) * pitch;
	}

	/**
	 * Put the keyboard's cursor there. Returns where a tooltip belongs.
	 * @param {number} row
	 * @param {number} left
	 * @param {number} width
	 */
	moveCursor(row, left, width) {
		placed(this.cursor, left, row * this.pitch, Math.max(width, 3), this.pitch);
		this.reveal(row);

		const box = this.cursor.getBoundingClientRect();

		return {x: box.left, y: box.bottom};
	}
}
