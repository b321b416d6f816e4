from tools.base import BaseTool

ARTICLES = {
    "parcel": "Most parcels arrive within five working days.",
    "return": "A book can be returned within thirty days.",
    "pay": "We take cards and bank transfers.",
}


class SearchHelp(BaseTool):
    name = "search_help"
    description = "Search the shop's help articles on parcels, returns and payment."
    input_schema = {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "What the customer wants to know."}},
        "required": ["query"],
    }
    read_only = True

    def execute(self, query: str) -> str:
        return " ".join(text for word, text in ARTICLES.items() if word in query.lower()) or "No article matches."
