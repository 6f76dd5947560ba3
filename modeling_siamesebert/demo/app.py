"""The Gradio page."""

import gradio as gr

from modeling_siamesebert.demo import views
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import SiameseBert

EXAMPLES = {
    "إعادة صياغة": ("اشترى الطالب كتابا جديدا من المكتبة", "ابتاع التلميذ من المكتبة كتابا حديثا"),
    "سؤالان": ("كيف أغير كلمة المرور؟", "ما طريقة تغيير كلمة السر؟"),
    "نفي": ("وافق المدير على الطلب", "لم يوافق المدير على الطلب"),
    "عدد مختلف": ("تستغرق الرحلة ثلاث ساعات", "تستغرق الرحلة تسع ساعات"),
    "لهجة": ("أريد أن أذهب إلى السوق الآن", "عايز أروح السوق دلوقتي"),
    "لغتان": ("يلعب الأطفال في الحديقة", "The children are playing in the park"),
    "بلا صلة": ("ارتفع سعر القمح هذا العام", "تنام القطة فوق الأريكة"),
}
# Gradio's own themes fetch their fonts from Google.
_FONTS = ("Noto Sans", "Noto Sans Arabic", "Segoe UI", "system-ui", "sans-serif")


def build_demo(model: SiameseBert) -> gr.Blocks:
    def compare(first: str | None, second: str | None) -> tuple[str, str, str]:
        texts = (first or "", second or "")
        try:
            alignment = model.align(*texts)
        except InputError as error:
            return views.refusal(str(error)), "", ""
        return (
            views.score(alignment.score, _cut_to(model, texts)),
            views.levels(alignment.probabilities.tolist(), model.config.level_values),
            views.heat_map(alignment),
        )

    with gr.Blocks(title="SiameseBERT", analytics_enabled=False) as demo:
        gr.HTML(views.HEADING, padding=False)
        with gr.Row(elem_id="texts"):
            boxes = [
                gr.Textbox(label=label, elem_id=name, rtl=True, text_align="right", lines=2, max_lines=8)
                for name, label in (
                    ("first", "النص الأول · First text"),
                    ("second", "النص الثاني · Second text"),
                )
            ]
        button = gr.Button("قارن · Compare", variant="primary", elem_id="compare")
        examples = gr.Dataset(
            components=boxes,
            samples=[list(pair) for pair in EXAMPLES.values()],
            sample_labels=list(EXAMPLES),
            label="أمثلة · Examples",
            type="index",
            elem_id="examples",
        )
        with gr.Row(elem_id="summary"):
            outputs = []
            for name, scale in (("score", 2), ("levels", 3)):
                with gr.Column(scale=scale, min_width=280):
                    outputs.append(gr.HTML(elem_id=name, padding=False))
        outputs.append(gr.HTML(elem_id="alignment"))

        # One queue for both, so that the model scores one pair at a time.
        triggers = [button.click, *(box.submit for box in boxes)]
        gr.on(triggers, compare, boxes, outputs, api_name="compare", concurrency_id="model")
        examples.click(
            lambda index: list(EXAMPLES.values())[index], examples, boxes, api_visibility="private"
        ).then(compare, boxes, outputs, api_visibility="private", concurrency_id="model")
    return demo


def serve(
    model: SiameseBert, host: str = "127.0.0.1", port: int | None = None, block: bool = True
) -> gr.Blocks:
    """Serve the page. Gradio's environment variables cannot open it to others, or make it call out."""
    demo = build_demo(model)
    demo.launch(
        server_name=host,
        server_port=port,
        prevent_thread_lock=True,
        quiet=True,
        share=False,
        ssr_mode=False,
        mcp_server=False,
        run_history=False,
        enable_monitoring=False,
        max_file_size=1,  # The page takes no files.
        footer_links=[],
        theme=gr.themes.Base(primary_hue="teal", font=_FONTS, font_mono=("monospace",)),
        css=views.STYLE,
    )
    print(f"The demo is at {demo.local_url}", flush=True)
    if block:
        demo.block_thread()
    return demo


def _cut_to(model: SiameseBert, texts: tuple[str, str]) -> int | None:
    """How many tokens the model read, if it is one that truncates and a text was longer."""
    span = model.config.window - 2
    if model.config.truncate and any(len(model.tokenizer.tokenize(text)) > span for text in texts):
        return model.config.window
    return None
